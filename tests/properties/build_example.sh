#!/bin/bash
# build_example.sh BUILD EXAMPLE meson|cmake|tilecheck
# Installs BUILD, and tests a copy of EXAMPLE against it, built in that way.
set -euo pipefail
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

meson install -C "$1" --no-rebuild --quiet --destdir "$folder/root"
prefix=$(dirname "$(dirname "$(find "$folder/root" -path '*/bin/tilecheck')")")
cp -r "$2" "$folder/project"
cd "$folder/project"

if [[ $3 == meson ]]; then
  PATH=$prefix/bin:$PATH meson setup build \
    --pkg-config-path "$(dirname "$(find "$prefix" -name tilecheck-properties.pc)")"
  meson test -C build --verbose | tee log
elif [[ $3 == tilecheck ]]; then
  cat normalize.cu normalize_test.cpp >all.cu
  "$prefix/bin/tilecheck" run all.cu | tee log
else
  cmake -B build -G Ninja -DCMAKE_PREFIX_PATH="$prefix"
  cmake --build build
  ctest --test-dir build --verbose | tee log
fi
grep -q 'OK \] Normalize.MatchesReference' log
