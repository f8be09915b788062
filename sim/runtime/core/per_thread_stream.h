// What the _ptsz and _ptds variants of a call add to it.
#pragma once

namespace tilecheck::runtime {

// While one exists, the null stream is this thread's own, and not the legacy stream.
class PerThreadDefaultStream {
 public:
  PerThreadDefaultStream();
  ~PerThreadDefaultStream();

  static bool is_in_force();
};

}  // namespace tilecheck::runtime
