// What lets `tilecheck nightly` pair a GPU's launches with the simulator's, although the two run
// different properties, in different processes.
#pragma once

#include <string>

#include "properties/library/choices.h"
#include "properties/library/storage.h"

namespace tilecheck::properties {

// Each case is a section, and so is what the test does after the search.
class SearchSections {
 public:
  SearchSections(const std::string& test, int search);
  SearchSections(const SearchSections&) = delete;
  SearchSections& operator=(const SearchSections&) = delete;
  ~SearchSections();

  [[nodiscard]] std::string name_for(const Choices& choices) const;

 private:
  std::string title_;
};

void mark_unordered_rows(const Storage& tensor);

// Whether the simulator is to launch just what a GPU would, for a prediction.
bool follows_a_gpu();

}  // namespace tilecheck::properties
