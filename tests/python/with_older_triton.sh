#!/usr/bin/env bash
# The tests' Python, with the oldest tested Triton in the place of its own.
root=$(dirname "${BASH_SOURCE[0]}")/../..
PYTHONPATH+=:$(echo "$root"/.tools/older-triton/lib/python3*/site-packages)
exec "$root/scripts/test_python.sh" "$@"
