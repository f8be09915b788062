#!/usr/bin/env bash
# Usage: test_install.sh BUILD PROGRAM
# An installed tilecheck works wherever it is moved, and finds the fault in PROGRAM.
set -euo pipefail
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
meson install -C "$1" --no-rebuild --quiet --destdir "$folder"
tilecheck=$(find "$folder" -path '*/bin/tilecheck')
"$tilecheck" doctor | grep "ok  *simulator  *$folder"
status=0
"$tilecheck" run -- "$2" overrun || status=$?
((status == 66))
