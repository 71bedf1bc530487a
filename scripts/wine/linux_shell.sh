#!/bin/bash
# The Linux side of sh.c: runs a script of the rig's git in Linux's sh, with Linux's tools. Like the
# shell of Git for Windows, it translates paths on the way in, and back for a Windows program.
# Through a link, it is the Windows program that the link is named after.
rig=$(dirname "$(readlink -f "$0")")
drive=$rig/prefix/drive_c

if [ -L "$0" ]; then
  name=$(basename "$0")
  for variable in $(compgen -e); do
    [ "$variable" = PATH ] || export "$variable=${!variable//"$drive/"/C:/}"
  done
  [ "$name" = git ] && program=(C:/git/bin/git.exe) || program=(C:/windows/system32/cmd.exe /c "$name")
  # Wine takes these names in place of the ones that it keeps for itself.
  export WINEHOME=$HOME WINEPREFIX=$rig/prefix WINEDEBUG=-all LANG=C.UTF-8
  exec "$rig/wine/usr/lib/wine/wine64" "${program[@]}" "${@//"$drive/"/C:/}"
fi

files=$drive/git/tmp/$1
mapfile -d '' words <"$files.words"
mapfile -d '' given <"$files.variables"
words[0]=${words[0]//\\//}
words=("${words[@]//C:\//"$drive/"}")
variables=()
for each in "${given[@]}"; do
  case ${each^^} in
    PATH=*) windows_path=${each#*=} ;;
    =* | WINE* | TMPDIR=*) ;;
    *) variables+=("${each//C:\//"$drive/"}") ;;
  esac
done

programs=$(mktemp -d "$files.XXXXXX")
trap 'rm -rf "$programs"' EXIT
ln -s "$0" "$programs/git"
IFS=';' read -ra folders <<<"${windows_path//\\//}"
shopt -s nullglob
for folder in "${folders[@]}"; do
  for launcher in "${folder/#C:/"$drive"}"/*.cmd; do
    ln -sf "$0" "$programs/$(basename "$launcher" .cmd)"
  done
done

cd "${words[0]}" || exit 126
env -i "${variables[@]}" PATH="$programs:/usr/bin:/bin" WINEPATH="$windows_path" \
  /bin/sh "${words[@]:2}" <"$files.in" >>"$files.out" 2>>"$files.err"
