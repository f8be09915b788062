// What a stand-in and the code that generate_exports.py writes for it give each other.
#pragma once

#include <algorithm>
#include <span>

// Each stand-in has its own.
#pragma GCC visibility push(hidden)

namespace tilecheck::runtime {

// Reports a call that has no stand-in, and gives the status to return.
int unsupported_export(const char* name);

struct EntryPoint {
  const char* name;
  int since_version;
  bool per_thread;
  int (*address)();
};

// By name; then those for the legacy stream first; then the newest first.
std::span<const EntryPoint> entry_points();

struct ErrorText {
  int code;
  const char* name;
  const char* description;
};

std::span<const ErrorText> error_texts();

inline const ErrorText* find_error_text(int code) {
  const auto found = std::ranges::find(error_texts(), code, &ErrorText::code);
  return found != error_texts().end() ? &*found : nullptr;
}

}  // namespace tilecheck::runtime

#pragma GCC visibility pop
