#!/usr/bin/env bash
# The Python that the package's tests run in. `./dev test` installs it, after Meson has set up.
# Meson puts the stand-ins' folder there, where PyTorch would take them for a GPU's driver.
unset LD_LIBRARY_PATH
exec "$(dirname "${BASH_SOURCE[0]}")/../.tools/python-tests/bin/python" "$@"
