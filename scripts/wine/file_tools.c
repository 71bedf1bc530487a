// Git for Windows comes with MSYS2's coreutils, and the rig has only its shell. This program acts as
// the tool that it is named after, in the forms that cleat's scripts and the tests use:
// cat [FILE...], cp -p FROM TO, mkdir DIR..., mv -f FROM TO, rm -rf PATH..., sleep SECONDS.
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <windows.h>

static BOOL remove_all(WCHAR *path) {
  DWORD kind = GetFileAttributesW(path);
  if (kind == INVALID_FILE_ATTRIBUTES) return TRUE;
  SetFileAttributesW(path, FILE_ATTRIBUTE_NORMAL);
  if (!(kind & FILE_ATTRIBUTE_DIRECTORY)) return DeleteFileW(path);
  WCHAR inner[4096];
  WIN32_FIND_DATAW entry;
  swprintf(inner, 4096, L"%ls/*", path);
  HANDLE list = FindFirstFileW(inner, &entry);
  for (BOOL more = list != INVALID_HANDLE_VALUE; more; more = FindNextFileW(list, &entry)) {
    if (!wcscmp(entry.cFileName, L".") || !wcscmp(entry.cFileName, L"..")) continue;
    swprintf(inner, 4096, L"%ls/%ls", path, entry.cFileName);
    remove_all(inner);
  }
  FindClose(list);
  return RemoveDirectoryW(path);
}

static BOOL print(FILE *file) {
  if (!file) return FALSE;
  _setmode(_fileno(file), _O_BINARY);
  _setmode(_fileno(stdout), _O_BINARY);
  for (int byte; (byte = fgetc(file)) != EOF;) putchar(byte);
  return TRUE;
}

int wmain(int count, WCHAR **words) {
  WCHAR own[MAX_PATH];
  GetModuleFileNameW(0, own, MAX_PATH);
  WCHAR *name = wcsrchr(own, L'\\') + 1;
  *wcsrchr(name, L'.') = 0;
  WCHAR **paths = words + 1;
  while (*paths && **paths == L'-') paths++;

  BOOL ok = TRUE;
  if (!wcscmp(name, L"cp")) ok = CopyFileW(paths[0], paths[1], FALSE);
  else if (!wcscmp(name, L"mv")) ok = MoveFileExW(paths[0], paths[1], MOVEFILE_REPLACE_EXISTING);
  else if (!wcscmp(name, L"sleep")) Sleep(_wtof(paths[0]) * 1000);
  else if (!wcscmp(name, L"cat") && !*paths) ok = print(stdin);
  else for (; ok && *paths; paths++) {
    if (!wcscmp(name, L"cat")) ok = print(_wfopen(*paths, L"rb"));
    else if (!wcscmp(name, L"mkdir")) ok = CreateDirectoryW(*paths, 0);
    else ok = remove_all(*paths);
  }
  if (!ok) fwprintf(stderr, L"%ls: failed with error %lu\n", name, GetLastError());
  return !ok;
}
