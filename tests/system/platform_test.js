// What differs on Windows and macOS is decided by pure functions, so any system can test it.
import { adapterOf } from "../../lib/agents/all.ts";
import { parseProcessList, processListCommand } from "../../lib/system/processes.ts";
import { programCandidates, spawnable } from "../../lib/system/shell.ts";
import { startFlags } from "../../lib/cli/permissions.ts";
import { launcherFor } from "../../scripts/lib/install.ts";
import { binaryName, compileArgs, TARGETS } from "../../scripts/lib/targets.ts";
import { deepEqual, equal, match, ok, throws } from "../support/assert.js";

Deno.test("process lists are read as macOS and PowerShell print them", () => {
  equal(processListCommand("darwin")[0], "ps");
  equal(processListCommand("windows")[0], "powershell");
  const table = parseProcessList(
    "    1     0 Ss   02-03:04:05 /sbin/launchd\n  70 1 Z 00:01 (git)\n4242 8 R 90 C:\\a b\\claude.exe\r\n",
    1e9,
  );
  deepEqual([...table.values()].map((p) => [p.pid, (1e9 - p.startedAt) / 1000, p.command]), [
    [1, 183_845, "/sbin/launchd"],
    [4242, 90, "C:\\a b\\claude.exe"],
  ]);
});

Deno.test("a PowerShell hook command keeps its path as text, and is known again", () => {
  const program = ["C:\\Users\\o'x $y\\cleat.exe"];
  const { wiring } = adapterOf("gemini");
  const command = wiring.hookLine({ program }, "SessionStart", "powershell");
  equal(command, "try { & 'C:\\Users\\o''x $y\\cleat.exe' hook gemini } catch {}; exit 0");
  const text = JSON.stringify({ hooks: { SessionStart: [{ hooks: [{ command }] }] } });
  const [{ writtenBy, options }] = wiring.readWiring({ path: "settings.json", text }, ["other"]);
  deepEqual([writtenBy, options.program], ["cleat", program]);
});

Deno.test("a .cmd launcher is found on PATH, and gets its arguments disarmed", () => {
  deepEqual(programCandidates("windows", () => "C:/a;D:/b", "codex"), [
    "C:/a/codex.exe",
    "C:/a/codex.cmd",
    "C:/a/codex.bat",
    "D:/b/codex.exe",
    "D:/b/codex.cmd",
    "D:/b/codex.bat",
  ]);
  equal(
    spawnable("windows", "C:/a b/codex.cmd", ['x"&%P%\\']).args.at(-1),
    String.raw`""C:\a b\codex.cmd" ^^^"x\^^^"^^^&^^^%P^^^%\\^^^""`,
  );
  throws(() => spawnable("windows", "codex.cmd", ["a\nb"]), { code: "usage" });
  deepEqual(spawnable("windows", "a.exe", ["&"]), { program: "a.exe", args: ["&"] });
  match(
    launcherFor("windows", "C:/José/bin", ["C:/José/lib/100%/deno.exe", "run"]).text,
    /^[ -~\r\n]*^"%~dp0..\/lib\/100%%\/deno.exe" "run" %\*\r$/m,
  );
});

Deno.test("every binary starts with the flags of an installed cleat, with Windows's drives listed", () => {
  for (const [target, os] of Object.entries(TARGETS)) {
    ok(compileArgs(target).join(" ").includes(startFlags(os).join(" ")));
  }
  match(compileArgs("x86_64-pc-windows-msvc").join(" "), /--allow-read=A:\/,B:\/,.*,Z:\/ /);
  equal(binaryName("x86_64-pc-windows-msvc"), "cleat-x86_64-pc-windows-msvc.exe");
  throws(() => compileArgs("riscv"), /no target/);
});

Deno.test("a locked-down build has literally its state dir, and cannot run programs", () => {
  const target = "aarch64-apple-darwin";
  deepEqual(compileArgs(target, "/var/my state").filter((arg) => arg.startsWith("--allow")), [
    "--allow-read=/var/my state",
    "--allow-write=/var/my state",
    "--allow-env",
  ]);
  for (const dir of ["", "state", "/a,b", "C:/state"]) {
    throws(() => compileArgs(target, dir), /absolute path/);
  }
});
