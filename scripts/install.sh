# shellcheck shell=bash
# Installs the packages of scripts/packages.txt that are missing, and names them. Debian's go into
# the system; all the others go into .tools/.

tools=$PWD/.tools
export PATH=$tools/cuda/bin:$tools/python/bin:$tools/conda/lint/bin:$PATH

# packages SOURCE GROUP...
packages() {
  awk -v source="$1" -v groups=" ${*:2} " \
    '$2 == source && index(groups, " " $1 " ") { print $3 }' scripts/packages.txt
}

need_debian() {
  local missing=() package as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ! command -v apt-get >/dev/null; then
    echo "dev: there is no apt here; assuming that you have installed ${missing[*]}" >&2
    return 0
  fi
  echo "Installing with apt: ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  quietly "${as_root[@]}" apt-get update
  quietly "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install --yes --no-install-recommends "${missing[@]}"
}

# need_python ENVIRONMENT PACKAGE...
need_python() {
  local missing=() package environment=$tools/$1 record=$tools/$1/installed.txt
  for package in "${@:2}"; do
    grep -qsxF "$package" "$record" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if [[ ! -x $environment/bin/pip ]]; then
    python3 -c 'import ensurepip' 2>/dev/null || need_debian python3-venv
    python3 -m venv "$environment"
  fi
  echo "Installing into .tools/ with pip: ${missing[*]}"
  quietly "$environment/bin/pip" install "${missing[@]}"
  printf '%s\n' "${missing[@]}" >>"$record"
}

# need_overlay NAME==VERSION: a folder to put in front of python-tests, through PYTHONPATH.
need_overlay() {
  local folder=$tools/overlays/${1/==/-}
  [[ ! -d $folder ]] || return 0
  echo "Installing into .tools/ with pip: $1"
  # tile-kernels 2 asks for Python 3.12, and needs nothing of it.
  quietly "$tools/python-tests/bin/pip" install --no-deps --ignore-requires-python \
    --target "$folder" "$1"
}

# need_conda GROUP: each group has a folder of its own, and gets just the packages that it lists.
need_conda() {
  local names folder=$tools/conda/$1 verb=create
  mapfile -t names < <(packages conda "$1")
  ((${#names[@]} > 0)) || return 0
  [[ $(cat "$folder/installed.txt" 2>/dev/null) != "${names[*]}" ]] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "dev: there is no micromamba here; skipping the checks that need ${names[*]}" >&2
    return 0
  fi
  echo "Installing into .tools/ from conda-forge: ${names[*]}"
  [[ ! -d $folder ]] || verb=install
  quietly micromamba $verb --yes --no-deps --prefix "$folder" --channel conda-forge "${names[@]}"
  echo "${names[*]}" >"$folder/installed.txt"
}

# need_group GROUP...
need_group() {
  local names environment group package
  mapfile -t names < <(packages debian "$@")
  need_debian "${names[@]}"
  for environment in python python-tests; do
    mapfile -t names < <(packages $environment "$@")
    need_python $environment "${names[@]}"
  done
  for package in $(packages overlay "$@"); do need_overlay "$package"; done
  for group in "$@"; do need_conda "$group"; done
}

# NVIDIA's wheels unpack into one folder, which lacks only the links of a toolkit.
need_cuda() {
  if [[ ! -d $tools/cuda && $(nvcc --version 2>/dev/null) == *"release 13."* ]]; then return; fi
  need_group cuda
  local root library
  root=$(echo "$tools"/python/lib/python3*/site-packages/nvidia/cu13)
  ln -sfn lib "$root/lib64"
  for library in "$root"/lib/lib*.so.13; do
    ln -sf "${library##*/}" "${library%.13}"
  done
  ln -sfn "$root" "$tools/cuda"
  hash -r
}

# Shows a command's output only if it fails.
quietly() {
  local output status=0
  output=$("$@" 2>&1) || status=$?
  ((status == 0)) || printf '%s\ndev: this failed: %s\n' "$output" "$*" >&2
  return $status
}
