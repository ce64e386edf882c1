#!/usr/bin/env bash
# Builds, or runs a command, in the project's conda environment, which it creates if needed.
#
#   cmake/setup.sh build PRESET [TARGET...]
#   cmake/setup.sh run COMMAND [ARGUMENT...]
#   cmake/setup.sh create FOLDER FILE        another environment, from another list
#
# Set-up never reads standard input or writes standard output, and is silent when it has no work.
# GRAPHPORT_WARNINGS_AS_ERRORS=ON or OFF sets the CMake option of that name.
set -euo pipefail

script=$(readlink -f -- "${BASH_SOURCE[0]}")
root=${script%/*/*}

say() { echo "graphport: $*" >&2; }

fail() {
  say "$@"
  exit 2
}

# shellcheck source=cmake/environment.sh
source "$root/cmake/environment.sh"

# Runs a command while no other set-up of this checkout does.
exclusively() {
  mkdir -p "$root/build"
  (
    if ! flock --nonblock 9; then
      say "waiting for another set-up of this checkout"
      flock 9
    fi
    "$@"
  ) 9>"$root/build/setup.lock" </dev/null >&2
}

configure() {
  local preset=$1 options=()
  local folder=$root/build/$preset
  if [[ -n ${GRAPHPORT_WARNINGS_AS_ERRORS:-} ]]; then
    local option=GRAPHPORT_WARNINGS_AS_ERRORS:BOOL=$GRAPHPORT_WARNINGS_AS_ERRORS
    grep -qsxF "$option" "$folder/CMakeCache.txt" || options+=("-D$option")
  fi
  if [[ ! -e $folder/build.ninja || ${#options[@]} -gt 0 ]]; then
    say "configuring the $preset build"
    cmake -S "$root" --preset "$preset" -DCMAKE_MESSAGE_LOG_LEVEL=WARNING "${options[@]}"
  fi
}

build() {
  local preset=$1
  shift
  configure "$preset"
  cmake --build "$root/build/$preset" --target "${@:-all}" |
    sed --unbuffered -e '/Re-checking globbed directories/d' -e '/^ninja: no work to do/d'
}

[[ $# -ge 2 && $1 =~ ^(build|run|create)$ ]] ||
  fail "usage: $0 build PRESET [TARGET...] | run COMMAND [ARGUMENT...] | create FOLDER FILE"

environment_is_current || exclusively prepare_environment
activate_environment
case $1 in
  build) exclusively "$@" ;;
  create) create_other_environment "${@:2}" ;;
  run) exec "${@:2}" ;;
esac
