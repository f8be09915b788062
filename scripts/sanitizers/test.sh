#!/usr/bin/env bash
# Usage: test.sh BUILD [MESON_TEST_OPTION...]
# Runs the tests of a sanitized build. A report fails the run even where a test expects its program
# to fail, and so would not notice.
set -euo pipefail
build=$(realpath "$1")
shift
reports=$build/sanitizer-reports
rm -rf "$reports"
mkdir "$reports"

# Tests ask for more memory than there is, and expect an error.
common="log_path='$reports/report':allocator_may_return_null=1"
export ASAN_OPTIONS=$common TSAN_OPTIONS=$common UBSAN_OPTIONS=$common:print_stacktrace=1
# Under an auditor, glibc 2.36 leaves too little room for the thread sanitizer's variables.
export GLIBC_TUNABLES=glibc.rtld.optional_static_tls=1048576

status=0
meson test -C "$build" --no-rebuild --no-suite outside --print-errorlogs --timeout-multiplier 30 \
  "$@" || status=$?
for report in "$reports"/*; do
  [[ -f $report ]] || continue
  cat "$report"
  status=1
done
exit $status
