#!/usr/bin/env bash
# Usage: test.sh address|thread [MESON_TEST_OPTION...]
# Runs the tests of build-address/ or build-thread/. A report fails the run even where a test expects
# its program to fail, and so would not notice.
set -euo pipefail
kind=$1
shift
reports=$PWD/build-$kind/sanitizer-reports
rm -rf "$reports"
mkdir "$reports"

# Tests ask for more memory than there is, and expect an error.
common="log_path='$reports/report':allocator_may_return_null=1"
export ASAN_OPTIONS=$common TSAN_OPTIONS=$common:exitcode=0
# Beside the address sanitizer, only its summary goes to the file.
export UBSAN_OPTIONS=$common:print_stacktrace=1:print_summary=1
# Under an auditor, glibc 2.36 leaves too little room for the thread sanitizer's variables.
export GLIBC_TUNABLES=glibc.rtld.optional_static_tls=1048576

# The runtime must be a program's first library, also if a test compiles it or it is Python.
export NVCC_APPEND_FLAGS=-Xcompiler=-fsanitize=$kind
SANITIZER_RUNTIME="$(g++ -print-file-name="lib${kind:0:1}san.so") libstdc++.so.6"
PLAIN_PYTHON=$(python3 -c 'import sys; print(sys.executable)')
export SANITIZER_RUNTIME PLAIN_PYTHON PROGRAM_PYTHON=$PWD/scripts/sanitizers/python.sh

status=0
meson test -C "build-$kind" --no-rebuild --no-suite outside --print-errorlogs \
  --timeout-multiplier 30 "$@" || status=$?
shopt -s nullglob
scripts/sanitizers/judge_reports.py "$reports"/* || status=1
exit $status
