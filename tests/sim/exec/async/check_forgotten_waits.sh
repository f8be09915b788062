#!/usr/bin/env bash
# Usage: check_forgotten_waits.sh TILECHECK PROGRAM
# Each faulty kernel must be wrong under some seed, and each mended one right under all.
set -euo pipefail
tilecheck=$1
program=$2

results() {
  for seed in {0..11}; do
    "$tilecheck" run --check "$2" --seed "$seed" -- "$program" "$1" || return
  done | sort -u
}
faulty=$(results faulty none)
mended=$(results mended all)
diff --label 'mended' --label 'faulty and wrong' <(echo "$mended") \
  <(sed -n 's/ wrong$/ right/p' <<<"$faulty")
