// PowerShell does not run under Wine. This answers cleat's one query in its place, with a line for
// each process: pid, parent, R, age in seconds, command.
#include <windows.h>
#include <tlhelp32.h>
#include <winternl.h>
#include <stdio.h>
int main(void) {
  if (!strstr(GetCommandLineA(), "Win32_Process")) return 1;
  HANDLE all = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
  PROCESSENTRY32 each = { sizeof each };
  for (BOOL more = Process32First(all, &each); more; more = Process32Next(all, &each)) {
    HANDLE p = OpenProcess(PROCESS_QUERY_INFORMATION | PROCESS_VM_READ, 0, each.th32ProcessID);
    LONGLONG now, t[4]; PROCESS_BASIC_INFORMATION info; PEB peb; RTL_USER_PROCESS_PARAMETERS given;
    WCHAR line[32768] = { 0 };
    if (!GetProcessTimes(p, (void *)t, (void *)(t + 1), (void *)(t + 2), (void *)(t + 3))) continue;
    GetSystemTimeAsFileTime((void *)&now);
    if (!NtQueryInformationProcess(p, 0, &info, sizeof info, 0) &&
        ReadProcessMemory(p, info.PebBaseAddress, &peb, sizeof peb, 0) &&
        ReadProcessMemory(p, peb.ProcessParameters, &given, sizeof given, 0))
      ReadProcessMemory(p, given.CommandLine.Buffer, line, given.CommandLine.Length, 0);
    printf("%lu %lu R %ld %ls\n", each.th32ProcessID, each.th32ParentProcessID, (long)((now - t[0] + 5000000) / 10000000), line);
  }
}
