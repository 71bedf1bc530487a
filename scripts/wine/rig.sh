#!/bin/sh
# Runs Windows programs under Wine 10, on Debian 12 (x64, as root). The first call unpacks Wine and Deno
# into DIR, and builds git there. It needs npm, make and xz.
#
#   rig.sh DIR PROGRAM [ARG...]   run deno.exe, git.exe or cmd.exe. C:\ is DIR/prefix/drive_c
#   rig.sh DIR --prepare          only set DIR up
#   rig.sh DIR --stop             end this rig's processes
#
# Only the variables named in $RIG_PASS reach the program, and it has no network.
set -eu
DENO=2.9.6 ESBUILD=0.25.5 SUITE=trixie
[ $# -gt 1 ] || { sed -n '2,9s/^# \{0,1\}//p' "$0" >&2; exit 2; }
HERE=$(cd "$(dirname "$0")" && pwd -P)
mkdir -p "$1"; D=$(cd "$1" && pwd -P); shift
R=$D/wine; L=$R/usr/lib/x86_64-linux-gnu; C=$D/prefix/drive_c; X=$D/cc/usr/bin/x86_64-w64-mingw32

# step NAME: runs make_NAME in an empty folder, unless it has succeeded before.
step() {
  [ ! -e "$D/done/$1" ] || return 0
  echo "Setting up $1 in $D" >&2
  rm -rf "$D/work"; mkdir -p "$D/work" "$D/done"
  set +e; (set -e; cd "$D/work"; "make_$1") >"$D/$1.log" 2>&1 </dev/null; status=$?; set -e
  [ $status = 0 ] || { tail -20 "$D/$1.log" >&2; exit 2; }
  rm -rf "$D/work"; : >"$D/done/$1"
}

# apt with a state of its own. The system's sources and packages stay as they are.
own_apt() {
  state=$D/apt/$1; shift
  apt-get -qq -o Dir::State::lists="$state/lists" -o Dir::State::status="$state/status" \
    -o Dir::Cache="$state/cache" -o APT::Sandbox::User=root \
    -o Dir::Etc::sourcelist="$state/sources.list" -o Dir::Etc::sourceparts=/dev/null "$@"
}

make_apt() {
  mirror=$(apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' |
    awk '$1 == "bookworm" || $1 == "stable" || $1 == "oldstable" { print $2; exit }')
  [ -n "$mirror" ] || { echo "Found no Debian mirror among apt's sources"; exit 1; }
  key='[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'
  for suite in bookworm $SUITE; do
    mkdir -p "$D/apt/$suite/lists/partial" "$D/apt/$suite/cache/archives/partial"
    : >"$D/apt/$suite/status"
    echo "deb $key $mirror $suite main" >"$D/apt/$suite/sources.list"
  done
  echo "deb-src $key $mirror $SUITE main" >>"$D/apt/$SUITE/sources.list"
  own_apt $SUITE update
}

make_wine() {
  own_apt $SUITE download wine64 libwine libz-mingw-w64 libc6 libgcc-s1 libstdc++6 libunwind8 liblzma5 patchelf
  rm -rf "$R"; for deb in *.deb; do dpkg -x "$deb" "$R"; done
  # Wine starts itself again for each process, so the newer loader must be in the files.
  for file in wine64 wineserver64; do
    "$L/ld-linux-x86-64.so.2" --library-path "$L" "$R/usr/bin/patchelf" --force-rpath \
      --set-interpreter "$L/ld-linux-x86-64.so.2" --set-rpath "$L:$L/wine/x86_64-unix" "$R/usr/lib/wine/$file"
  done
  ln -sf wineserver64 "$R/usr/lib/wine/wineserver"
  ln -s . "$R/usr/share/wine/wine" # The server looks for its code pages there.
  # The package's install script would add zlib, marked as one of Wine's own libraries.
  zlib=$L/wine/x86_64-windows/zlib1.dll
  cp "$R/usr/x86_64-w64-mingw32/lib/zlib1.dll" "$zlib"
  { printf 'Wine builtin DLL'; head -c 16 /dev/zero; } | dd of="$zlib" bs=1 seek=64 conv=notrunc
}

# isolated [NAME=VALUE...] COMMAND...: no network, and nothing of the caller's home or variables.
isolated() {
  unshare -n env -i PATH=/usr/bin:/bin LANG=C.UTF-8 HOME="$D/home" USER=dev WINEPREFIX="$D/prefix" \
    WINEDEBUG="${WINEDEBUG:--all}" WINEDLLOVERRIDES='mshtml,winemenubuilder.exe,winedbg.exe=' "$@"
}

make_prefix() {
  rm -rf "$D/prefix"; mkdir -p "$D/home"
  isolated WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe=' "$R/usr/lib/wine/wine64" wineboot -i
  isolated "$R/usr/lib/wine/wineserver" -w
  mkdir -p "$C/tools"
}

unpack() { tar xzf "$(npm pack --silent "$1")"; }

make_deno() {
  unpack "@deno/win32-x64@$DENO"; mv package/deno.exe "$C/tools/"
  # `deno bundle` would fetch this.
  unpack "@esbuild/win32-x64@$ESBUILD"; mkdir -p "$C/deno-dir/dl/esbuild-$ESBUILD-1"
  mv package/esbuild.exe "$C/deno-dir/dl/esbuild-$ESBUILD-1/esbuild-win32-x64.exe"
}

make_cc() {
  own_apt bookworm update
  own_apt bookworm download gcc-mingw-w64-x86-64-win32 binutils-mingw-w64-x86-64 mingw-w64-x86-64-dev \
    mingw-w64-common libz-mingw-w64-dev libisl23 libmpc3 libmpfr6
  rm -rf "$D/cc"; for deb in *.deb; do dpkg -x "$deb" "$D/cc"; done
  ln -s "$X-gcc-win32" "$X-gcc"
}

with_cc() { PATH=$D/cc/usr/bin:$PATH LD_LIBRARY_PATH=$D/cc/usr/lib/x86_64-linux-gnu "$@"; }

# git's own port to Windows, built from Debian's source, which is what Git for Windows is made from.
make_git() {
  own_apt $SUITE source --download-only git; tar xf git_*.orig.tar.xz --strip-components=1
  sed -i 's/-DDETECT_MSYS_TTY//' config.mak.uname # That check crashes on a pipe from Linux.
  cat >config.mak <<END
CC = $X-gcc
AR = $X-ar
RC = $X-windres -O coff
CFLAGS = -O0 -w
LDFLAGS = -static
# Most of the build's time would go into reading the same Windows headers for each file.
builtin/%.o: EXTRA_CPPFLAGS += -include git-compat-util.h
headers: ; \$(CC) \$(ALL_CFLAGS) -x c-header git-compat-util.h -o git-compat-util.h.gch
END
  for target in headers git.exe; do
    with_cc make -j2 $target uname_S=MINGW uname_R=3 uname_O=Msys MSYSTEM=MINGW64 \
      NO_OPENSSL=1 NO_CURL=1 NO_EXPAT=1 NO_GETTEXT=1 NO_ICONV=1 NO_PERL=1 NO_TCLTK=1 \
      NEEDS_LIBICONV= HAVE_LIBCHARSET_H= USE_LIBPCRE= USE_NED_ALLOCATOR=
  done
  mkdir -p "$C/git/bin" "$C/git/share/git-core/templates"
  for name in git git-upload-pack git-receive-pack; do cp git.exe "$C/git/bin/$name.exe"; done
}

# As with Git for Windows, git finds its shell and PATH does not have it.
make_shell() {
  mkdir -p "$C/git/libexec/git-core" "$C/git/tmp"
  cp "$HERE/linux_shell.sh" "$D"
  with_cc "$X-gcc" -municode -DLINUX_SHELL="\"$D/linux_shell.sh\"" "$HERE/sh.c" \
    -o "$C/git/libexec/git-core/sh.exe"
}

make_powershell() { with_cc "$X-gcc" "$HERE/process_list.c" -o "$C/tools/powershell.exe" -lntdll; }

if [ "$1" = --stop ]; then isolated "$R/usr/lib/wine/wineserver" -k || true; exit; fi
{ flock 9; for name in apt wine prefix deno cc shell powershell git; do step $name 9>&-; done; } 9>"$D/lock"
[ "$1" != --prepare ] || exit 0

# Wine's services would hold the first caller's pipes, so they start apart. They stay for ten minutes.
if isolated "$R/usr/lib/wine/wineserver" -p600 </dev/null >/dev/null 2>&1; then
  (cd /; isolated "$R/usr/lib/wine/wine64" cmd /c exit) </dev/null >/dev/null 2>&1
fi
set -- "$R/usr/lib/wine/wine64" "$@"
for name in ${RIG_PASS-}; do
  if value=$(printenv "$name"); then set -- "$name=$value" "$@"; fi
done
isolated WINEPATH='C:\tools;C:\git\bin' DENO_DIR='C:\deno-dir' \
  DENO_NO_UPDATE_CHECK=1 NO_COLOR=1 "$@"
