# Sourced by the other scripts. Chooses a toolchain, and installs what it lacks.
#
#   CLEAVE_TOOLCHAIN=conda|apt   by default conda-forge where a conda client is on the PATH
#   CLEAVE_PRESET=sanitize       a preset of CMakePresets.json; by default release
#   CLEAVE_STRICT=ON|OFF         whether the compiler looks for warnings, as errors; the build folder remembers it

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
conda=$(command -v micromamba || command -v mamba || command -v conda || true)
toolchain=${CLEAVE_TOOLCHAIN:-${conda:+conda}}
toolchain=${toolchain:-apt}
preset=${CLEAVE_PRESET:-release}

# The two toolchains cannot link against each other's libraries, so they never share a folder.
build=$root/build
[[ $toolchain == apt && -n $conda ]] && build+=-apt
[[ $preset != release ]] && build+=-$preset

# conda_environment NAME FILE: makes .env/NAME from FILE, and again when FILE has changed.
conda_environment() {
  local prefix=$root/.env/$1 file=$root/$2
  cmp -s "$file" "$prefix/made-from.yml" && return
  if [[ -z $conda ]]; then
    echo "This needs micromamba, mamba or conda on the PATH." >&2
    exit 1
  fi
  echo "Installing $2 from conda-forge" >&2
  rm -rf "$prefix"
  "$conda" env create --quiet --yes --prefix "$prefix" --file "$file" >&2
  cp "$file" "$prefix/made-from.yml"
}

# apt_packages FILE: installs those that are missing.
apt_packages() {
  local package architecture states missing=() sudo=()
  while read -r package; do
    # A bare name also matches the packages that a cross-build has installed.
    [[ $package == *:* ]] && architecture=${package#*:} || architecture=$(dpkg --print-architecture)
    states=$(dpkg-query -W -f '${Architecture} ${db:Status-Status}\n' "$package" 2>/dev/null) || true
    grep -Eqx "($architecture|all) installed" <<<"$states" || missing+=("$package")
  done <"$root/$1"
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq >&2
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# Leaves cmake on the PATH, and its options in cmake_options.
use_build_tools() {
  cmake_options=()
  if [[ $toolchain == apt ]]; then
    apt_packages scripts/apt-build.txt
    return
  fi
  conda_environment build environment.yml
  local prefix=$root/.env/build
  export PATH=$prefix/bin:$PATH PKG_CONFIG_PATH=$prefix/lib/pkgconfig:$prefix/share/pkgconfig
  cmake_options=(
    "-DCMAKE_PREFIX_PATH=$prefix"
    "-DCMAKE_BUILD_RPATH=$prefix/lib"
    "-DCMAKE_EXE_LINKER_FLAGS=-Wl,-rpath-link,$prefix/lib"
    "-DCMAKE_C_COMPILER=$prefix/bin/$(uname -m)-conda-linux-gnu-gcc"
    "-DCMAKE_CXX_COMPILER=$prefix/bin/$(uname -m)-conda-linux-gnu-g++"
  )
}

# Leaves the Python of the tests and benchmarks in python.
use_test_tools() {
  if [[ $toolchain == apt ]]; then
    apt_packages scripts/apt-test.txt
    python=/usr/bin/python3
  else
    conda_environment test scripts/test-environment.yml
    python=$root/.env/test/bin/python
  fi
}
