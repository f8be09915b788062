// A set of probes is one program, made of groups that its arguments choose. It prints "# GROUP"
// before each group and a label after each launch, so that the rows of a profile can be named.
#pragma once

#include <cstddef>
#include <string>

// Define one at namespace scope. A name that starts with "warm_" is measured with
// --cache-control none, and one that starts with "large_" is too slow for CI.
struct Group {
  Group(const char* name, void (*run)());
};

// For tilecheck's tables. On a GPU it does nothing.
void name_tensor(const char* name, const void* data, std::size_t bytes);

// Waits for the launch, and exits if it failed.
void print_label(const std::string& text);

// Call it after each launch. A label that starts with "setup" is not scored.
template <typename... Numbers>
void label(const char* name, Numbers... numbers) {
  std::string text = name;
  ((text += ' ' + std::to_string(numbers)), ...);
  print_label(text);
}
