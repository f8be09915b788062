// The driver's log of errors. It is always empty: what went wrong is in the report.
#include "sim/runtime/driver/driver.h"

using namespace tilecheck::runtime;

namespace {

CUresult at_any_time(CallBody body, const char* name = __builtin_FUNCTION()) {
  return enter(name, Needs::nothing, Setup::by_program, body);
}

}  // namespace

CUresult cuLogsRegisterCallback(CUlogsCallback callback, void* /*user_data*/,
                                CUlogsCallbackHandle* handle) {
  return at_any_time([&](Device&) {
    require(callback != nullptr);
    store_if_wanted(handle, new_handle<CUlogsCallbackHandle>());
  });
}

CUresult cuLogsUnregisterCallback(CUlogsCallbackHandle handle) {
  return at_any_time([&](Device&) { require(handle != nullptr); });
}

CUresult cuLogsCurrent(CUlogIterator* iterator, unsigned flags) {
  return at_any_time([&](Device&) {
    require(flags == 0);
    checked(iterator) = 0;
  });
}

CUresult cuLogsDumpToMemory(CUlogIterator* /*iterator*/, char* buffer, std::size_t* size,
                            unsigned flags) {
  return at_any_time([&](Device&) {
    require(flags == 0);
    if (checked(size) != 0) checked(buffer) = '\0';
    *size = 0;
  });
}
