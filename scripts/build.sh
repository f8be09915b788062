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

# clang-tidy cannot parse a file without the headers that the build writes.
build_generated_headers() {
  local headers
  quietly ninja -C build build.ninja
  mapfile -t headers < <(ninja -C build -t targets rule CUSTOM_COMMAND | grep -E '\.(h|inc)$')
  ((${#headers[@]} == 0)) || quietly ninja -C build "${headers[@]}"
}
