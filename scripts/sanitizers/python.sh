#!/bin/sh
# Python, as a host for sanitized stand-ins. It never frees all that it holds.
export LD_PRELOAD="$SANITIZER_RUNTIME" ASAN_OPTIONS="$ASAN_OPTIONS:detect_leaks=0"
exec "$PLAIN_PYTHON" "$@"
