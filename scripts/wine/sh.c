// The sh.exe that the rig's git finds. The shell of Git for Windows hangs under Wine, so this hands
// its words, variables and input to linux_shell.sh in files, and prints the output once that has ended.
#include <stdio.h>
#include <windows.h>

static char *utf8(const WCHAR *text) {
  int size = WideCharToMultiByte(CP_UTF8, 0, text, -1, 0, 0, 0, 0);
  char *bytes = malloc(size);
  WideCharToMultiByte(CP_UTF8, 0, text, -1, bytes, size, 0, 0);
  return bytes;
}

static HANDLE part(const char *name, DWORD how) {
  char path[MAX_PATH];
  sprintf(path, "C:\\git\\tmp\\%lu.%s", GetCurrentProcessId(), name);
  return CreateFileA(path, GENERIC_READ | GENERIC_WRITE, 7, 0, how, FILE_FLAG_DELETE_ON_CLOSE, 0);
}

static void put(HANDLE file, const char *bytes, DWORD size) { WriteFile(file, bytes, size, &size, 0); }

static void put_word(HANDLE file, const char *word) { put(file, word, strlen(word) + 1); }

static void copy(HANDLE from, HANDLE to) {
  char bytes[4096];
  for (DWORD size; ReadFile(from, bytes, sizeof bytes, &size, 0) && size;) put(to, bytes, size);
}

// Git quotes for MSYS2: between double quotes, a backslash escapes the next character.
static void put_words(HANDLE file, const char *line) {
  for (BOOL isQuoted = FALSE; *line; line++) {
    if (*line == '"') isQuoted = !isQuoted;
    else if (*line == ' ' && !isQuoted) put(file, "", 1);
    else put(file, isQuoted && *line == '\\' ? ++line : line, 1);
  }
  put(file, "", 1);
}

// The other side of a clone, fetch or push talks while it runs, and needs no shell.
static int run_directly(WCHAR *line) {
  for (WCHAR *c = line; *c; c++) if (*c == '\'') *c = '"';
  STARTUPINFOW how;
  PROCESS_INFORMATION child;
  DWORD status;
  GetStartupInfoW(&how);
  if (!CreateProcessW(0, line, 0, 0, TRUE, 0, 0, 0, &how, &child)) return 127;
  WaitForSingleObject(child.hProcess, INFINITE);
  GetExitCodeProcess(child.hProcess, &status);
  return status;
}

int wmain(int count, WCHAR **given) {
  if (count > 2 && !wcsncmp(given[2], L"git-", 4)) return run_directly(given[2]);
  HANDLE words = part("words", CREATE_ALWAYS), variables = part("variables", CREATE_ALWAYS);
  HANDLE out = part("out", CREATE_ALWAYS), err = part("err", CREATE_ALWAYS);
  WCHAR folder[4096];
  GetCurrentDirectoryW(4096, folder);
  put_word(words, utf8(folder));
  put_words(words, utf8(GetCommandLineW()));
  for (WCHAR *each = GetEnvironmentStringsW(); *each; each += wcslen(each) + 1) {
    put_word(variables, utf8(each));
  }
  copy(GetStdHandle(STD_INPUT_HANDLE), part("in", CREATE_ALWAYS));

  char id[16];
  sprintf(id, "%lu", GetCurrentProcessId());
  char *command[] = { "/bin/bash", LINUX_SHELL, id, 0 };
  int (*spawn)(char **, int) = (void *)GetProcAddress(GetModuleHandleA("ntdll"), "__wine_unix_spawnvp");
  int status = spawn(command, TRUE);
  copy(out, GetStdHandle(STD_OUTPUT_HANDLE));
  copy(err, GetStdHandle(STD_ERROR_HANDLE));
  return status;
}
