// For programs that print what CUDA's calls return, to be compared with what a GPU returned.
#pragma once

#include <cstdio>
#include <string>
#include <vector>

#include "tilecheck/control.h"

// A call's text and its status, as a number so that every API can share this.
#define SHOW(...) std::printf("%s -> %d\n", #__VA_ARGS__, static_cast<int>(__VA_ARGS__))
#define SHOW_VALUE(...) \
  std::printf("%s = %lld\n", #__VA_ARGS__, static_cast<long long>(__VA_ARGS__))

template <class T>
void show_values(const char* name, const std::vector<T>& values) {
  std::string line = name;
  for (const T& value : values) line += " " + std::to_string(value);
  std::puts(line.c_str());
}

// These programs make bad calls on purpose; findings_test.cu checks what is reported of them.
inline int finish() {
  tilecheck::control::clear_findings();
  return 0;
}
