#include "sim/exec/instructions/sync_event.h"

#include "sim/exec/ops/handler.h"

namespace tilecheck::exec {
namespace {

void tell_observer(const Step& step) { step.emit(step.details<events::Sync>()); }

}  // namespace

void emit_sync_event(Decoder& decoder, const events::Sync& sync) {
  decoder.emit(handler<tell_observer>, {}, {}).attach(sync);
}

}  // namespace tilecheck::exec
