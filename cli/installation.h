// Where tilecheck's other parts are, in a build folder or under an installation's prefix.
#pragma once

#include <filesystem>

#include "cli/process.h"

namespace tilecheck::cli {

struct Installation {
  std::filesystem::path stand_ins;  // the folder of libcudart.so.13 and its like
  std::filesystem::path redirect;   // the library built from redirect.cpp
  std::filesystem::path capture;    // the library built from nightly/capture
  std::filesystem::path include;    // holds tilecheck/control.h
  std::filesystem::path layouts_include;
  std::filesystem::path properties_include;
  std::filesystem::path properties_library;  // it may not have been built
  std::filesystem::path probes;              // the sources that `calibrate` compiles

  // From the real place of this executable. Throws if the libraries are missing.
  static Installation find();

  // Makes a program and its children load the stand-ins in place of NVIDIA's libraries, and keep
  // the PTX of the cubins that they compile.
  [[nodiscard]] Environment loader_environment() const;
};

}  // namespace tilecheck::cli
