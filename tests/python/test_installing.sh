#!/usr/bin/env bash
# Installs the checkout's last commit into a fresh virtual environment, from a wheel and then from
# a git URL. Each must run a Triton and a TileLang kernel, the plugin and the command.
set -euo pipefail
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH
export CCACHE_BASEDIR=$work TMPDIR=$work

git clone --quiet "$here/../.." source
python3 -m venv environment
pip() { environment/bin/pip --quiet --disable-pip-version-check "$@"; }
cp "$here/installed_kernels.py" "$here/launched.cu" .
awk '$2 == "python-tests" { print $3 }' source/scripts/packages.txt >tested_versions.txt

check() {
  environment/bin/python installed_kernels.py
  environment/bin/pytest --quiet --tilecheck installed_kernels.py
  echo 'int main() { take_tickets<<<1, 1>>>(nullptr); cudaDeviceSynchronize(); }' |
    cat launched.cu - >faulty.cu
  environment/bin/tilecheck run faulty.cu 2>report || (($? == 66))
  grep -q 'null pointer' report
}

pip wheel --no-deps --wheel-dir . ./source
pip install --no-compile --constraint tested_versions.txt "$(echo ./*.whl)[triton,tilelang,pytest]"
check
pip uninstall --yes tilecheck
pip install "git+file://$work/source"
rm -rf source
check
