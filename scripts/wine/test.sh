#!/usr/bin/env bash
# `deno task test:windows [ARG...]`: runs tests with Deno for Windows under Wine, from a copy of this
# checkout at C:\src. With no arguments those are the tour and the tests that depend on the system.
set -euo pipefail
cd "$(dirname "$0")/../.."
here=$PWD/scripts/wine

if ! grep -qsx VERSION_CODENAME=bookworm /etc/os-release || [ "$(uname -m) $(id -u)" != "x86_64 0" ]; then
  echo "The tests under Wine need Debian 12 on x64, and root" >&2
  exit 1
fi

# A change to the rig gives a new one.
version=$(cat "$here"/{rig.sh,linux_shell.sh,*.c} | cksum | cut -d' ' -f1)
dir=${CLEAT_WINE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/cleat/wine-$version}
rig() { sh "$here/rig.sh" "$dir" "$@"; }

if [ ! -e "$dir/done/git" ]; then
  missing=()
  for need in npm:npm make:make xz:xz-utils; do
    command -v "${need%%:*}" >/dev/null || missing+=("${need##*:}")
  done
  apt-get update -qq
  if ((${#missing[@]})); then
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${missing[@]}" >/dev/null
  fi
fi
rig --prepare
exec 8>"$dir/in-use" && flock 8
trap 'rig --stop' EXIT

drive=$dir/prefix/drive_c
rm -rf "$drive/src" && mkdir "$drive/src"
git ls-files -z --cached --others --exclude-standard |
  tar --null --ignore-failed-read -T - -c | tar -x -C "$drive/src"
cd "$drive/src"
# Wine has no network, so Deno for Linux fetches the packages.
DENO_DIR=$drive/deno-dir deno install --frozen --quiet

(($#)) || set -- tests/system
# Through a pipe, since Wine would write over the start of a file that both streams share.
{ rig deno.exe run -A tests/support/program.js && rig deno.exe test -A --no-check "$@"; } \
  </dev/null 2>&1 8>&- | cat
