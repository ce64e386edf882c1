# Creates, updates and activates the conda environment of environment.yml. Sourced by setup.sh.
#
# The environment lives in .env. If that is a symbolic link, as between work trees, its target is
# used as it is and never changed.

if [[ -L $root/.env ]]; then
  prefix=$(readlink -e "$root/.env") || fail "$root/.env is a link to nothing"
elif [[ $root == *[[:space:]]* ]]; then
  # conda's compiler cannot link from a path with a space in it.
  prefix=${XDG_CACHE_HOME:-$HOME/.cache}/graphport/env-$(cksum <<<"$root" | cut -d ' ' -f 1)
else
  prefix=$root/.env
fi
# Written last. Records the place, since an environment cannot be moved, and then the packages.
receipt=$prefix/graphport.receipt
# Exists during creation; conda wants the folder itself empty, so it lies beside it.
unfinished=$prefix.unfinished

# One package a line. Clients differ in how they read the file, but not in how they take a list.
wanted_packages() {
  sed -n -e 's/ *#.*//' -e '/^dependencies:/,$s/^ *- *//p' "${1:-$root/environment.yml}"
}

wanted_receipt() {
  echo "$prefix"
  wanted_packages
}

environment_is_current() {
  [[ -L $root/.env ]] ||
    [[ ! -e $unfinished && -f $receipt && $(<"$receipt") == "$(wanted_receipt)" ]]
}

environment_was_moved() { [[ -f $receipt && $(head -n 1 "$receipt") != "$prefix" ]]; }

# Clients are often shell functions, which scripts do not see; their set-up exports the *_EXE names.
find_conda_client() {
  local client
  for client in micromamba mamba "${MAMBA_EXE:-}" conda "${CONDA_EXE:-}"; do
    type -P "$client" && return
  done
  fail "found none of micromamba, mamba and conda, one of which must install the compiler and" \
    "libraries. Install one, or bring the libraries of environment.yml and use CMake directly."
}

prepare_environment() {
  # Another run may have done the work while this one waited.
  environment_is_current && return
  local client action packages
  client=$(find_conda_client)
  if [[ -e $unfinished ]] || environment_was_moved; then
    rm -rf "$prefix"
  fi
  if [[ -d $prefix/conda-meta ]]; then
    say "updating the environment in $prefix"
    action=install
  else
    [[ ! -e $prefix ]] || fail "$prefix is not a conda environment; move it away"
    say "creating the environment in $prefix; this takes a few minutes, once"
    action=create
    mkdir -p "${prefix%/*}"
    touch "$unfinished"
  fi
  mapfile -t packages < <(wanted_packages)
  "$client" "$action" --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    "${packages[@]}" || fail "$client could not install the packages of environment.yml"
  # Installed files keep their packaged times, so Ninja would not notice new headers.
  rm -rf "$root/build/release" "$root/build/debug"
  wanted_receipt >"$receipt"
  rm -f "$unfinished"
}

create_other_environment() {
  local folder=$1 packages
  [[ -e $folder/graphport.receipt ]] && return
  mapfile -t packages < <(wanted_packages "$2")
  "$(find_conda_client)" create --yes --quiet --prefix "$folder" --override-channels \
    --channel conda-forge "${packages[@]}"
  touch "$folder/graphport.receipt"
}

activate_environment() {
  export PATH=$prefix/bin:$PATH CMAKE_PREFIX_PATH=$prefix PYTHONNOUSERSITE=1
  # Flags of another active environment would mix its headers and libraries with ours.
  unset CXXFLAGS CPPFLAGS
  export CXX=$prefix/bin/g++ LDFLAGS=-fuse-ld=mold CMAKE_CXX_COMPILER_LAUNCHER=ccache
  # Neither the checkout's place nor the compiler's file time may keep another clone from the cache.
  export CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1 CCACHE_COMPILERCHECK='%compiler% --version'
  # Python sets a locale for what it starts, and a wheel should reuse the objects of `make`.
  export CCACHE_SLOPPINESS=locale
}
