# shellcheck shell=bash
# Sets up build/ and builds in it. Source scripts/install.sh first.

configure() {
  need_group build
  need_cuda
  [[ -f build/build.ninja ]] || quietly meson setup build
}

# build TARGET...
build() {
  ninja -C build -j "$(nproc)" "$@"
  ln -sf cli/tilecheck build/tilecheck
}

# What `meson install` copies from build/. Left to itself, it would build the tests too.
installed_targets() {
  quietly ninja -C build build.ninja
  meson introspect build --install-plan | python3 -c '
import json, os, sys
for path in json.load(sys.stdin)["targets"]:
    print(os.path.relpath(path, os.path.realpath("build")))'
}

# clang-tidy cannot parse a file without the headers that the build writes.
build_generated_headers() {
  local headers
  quietly ninja -C build build.ninja
  mapfile -t headers < <(ninja -C build -t targets rule CUSTOM_COMMAND | grep -E '\.(h|inc)$')
  ((${#headers[@]} == 0)) || quietly ninja -C build "${headers[@]}"
}
