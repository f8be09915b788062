#!/usr/bin/env bash
# Usage: matches_gpu.sh RECORDING TILECHECK [OPTION...] -- PROGRAM [ARGUMENT...]
# Passes if PROGRAM, on the simulator, succeeds and prints exactly what it printed on a GPU.
set -euo pipefail
recording=$1
tilecheck=$2
shift 2
[[ -s $recording ]] || { echo "$recording is missing or empty" >&2; exit 1; }
"$tilecheck" run "$@" | diff --unified=0 --label gpu --label simulator "$recording" -
