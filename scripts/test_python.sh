#!/usr/bin/env bash
# The Python that the package's tests run in. `./dev test` installs it, after Meson has set up.
exec "$(dirname "${BASH_SOURCE[0]}")/../.tools/python-tests/bin/python" "$@"
