import { deepEqual, equal, match, ok } from "../support/assert.js";
import { codex } from "../../lib/agents/codex/mod.ts";
import { ROOT } from "../../scripts/lib/task.ts";
import { posixTest, test } from "../support/box.js";
import { runSource } from "../support/source.js";

async function doctor(box) {
  const { code, stdout } = await box.run(["doctor", "--json"]);
  const report = JSON.parse(stdout);
  ok(report.findings.every(({ fix }) => fix));
  equal(code, report.ok ? 0 : 1);
  // The machine may have agents of its own on PATH.
  const codes = report.findings.map((f) => f.code).filter((c) => c !== "not_wired");
  return { ...report, codes };
}

test("a healthy install reports its wiring, its last event and that narrowing holds", async (box) => {
  await box.ok(["install", "claude", "opencode"]);
  await box.claude("SessionStart", "s");
  const { ok: isOk, codes, narrowing, agents } = await doctor(box);
  deepEqual([isOk, codes, narrowing], [true, [], true]);
  deepEqual(agents.filter((a) => a.wired).map((a) => [a.agent, a.commandExists, a.lastEventAt]), [
    ["claude", true, (await box.json(["ls"]))[0].lastSeenAt],
    ["opencode", true, null],
  ]);
  match(await box.ok(["doctor"]), /claude +~\/.claude\/settings.json +found +\d+s ago/);
});

posixTest("doctor finds each kind of fault [long]", async (box, t) => {
  const settings = `${box.home}/.claude/settings.json`;
  const edit = (path, from, to) =>
    box.write(path, Deno.readTextFileSync(path).replaceAll(from, to));
  const cases = {
    missing_command: [false, () => edit(settings, box.program, "/gone/cleat")],
    hooks_disabled: [false, () => edit(settings, /^\{/g, '{"disableAllHooks": true,')],
    bad_config: [false, () => box.write(settings, "{")],
    corrupt_record: [false, () => box.write(`${box.state}/activity/x.json`, "{")],
    newer_format: [false, () => box.write(`${box.state}/sessions-open/x.yaml`, "format: 99")],
    double_wiring: [true, () => box.ok(["install", "claude", "--scope", "project"])],
    partly_wired: [true, () => edit(settings, '"SessionEnd"', '"Other"')],
    not_approved: [false, () => box.ok(["install", "codex"])],
    bad_payload: [true, () => box.hook("claude", "{")],
  };
  for (const [code, [isOk, spoil]] of Object.entries(cases)) {
    await t.step(code, async () => {
      await box.ok(["install", "claude"]);
      await spoil();
      const report = await doctor(box);
      for (const dir of [box.home, box.state]) box.remove(dir);
      Deno.mkdirSync(box.project, { recursive: true });
      deepEqual([report.codes, report.ok], [[code], isOk]);
    });
  }
});

test("a comment in Codex's file is reported, by install and by doctor", async (box) => {
  box.write(`${box.home}/.codex/hooks.json`, "{\n// mine\n}");
  match(await box.ok(["install", "codex"]), /until it is strict JSON/);
  deepEqual((await doctor(box)).codes, ["bad_config"]);
  const [{ changed, todo }] = await box.json(["install", "codex"]);
  equal(changed, false);
  match(todo, /a comment at line 2/);
});

test("Claude Code's settings may be UTF-16", async (box) => {
  const path = `${box.home}/.claude/settings.json`;
  await box.ok(["install", "claude"]);
  Deno.writeFileSync(path, Buffer.from(`\ufeff${Deno.readTextFileSync(path)}`, "utf16le"));
  const { codes, agents } = await doctor(box);
  deepEqual([codes, agents[0].wired], [[], true]);
});

test("install and uninstall name the hooks whose approval they void, and no others", async (box) => {
  const dir = `${box.home}/.codex`;
  const path = `${dir}/hooks.json`;
  const other = (command) => ({ hooks: [{ type: "command", command }] });
  const todo = async (...args) => (await box.json([...args, "codex"]))[0].todo;
  box.write(path, JSON.stringify({ hooks: { Stop: [other("ahead")] } }));
  await box.ok(["install", "codex"]);
  const file = JSON.parse(Deno.readTextFileSync(path));
  file.hooks.Stop.push(other("behind"), other("unapproved"));
  file.hooks.Interrupt.push(other("unconfirmed"));
  file.hooks.PostCompact[0].hooks[0].timeout = 1;
  box.write(path, JSON.stringify(file));
  const tables = codex.configCheck.approvals(dir, path, JSON.stringify(file))
    .filter(({ command }) => command !== "unapproved")
    .map(({ place, hash }) => `[hooks.state.'${path}:${place}']\ntrusted_hash = "${hash}"\n`);
  box.write(`${dir}/config.toml`, tables.join(""));
  box.write(path, JSON.stringify(file).replace("unconfirmed", "edited"));

  match(
    await todo("install"),
    /^This change voids Codex's approval of cleat's hooks on PostCompact\. /,
  );
  const { ok: isOk, codes } = await doctor(box);
  deepEqual([isOk, codes], [true, ["not_approved"]]);
  match(await todo("uninstall"), /of `behind` on Stop, and of `edited` on Interrupt\. /);
});

test("doctor sees that -A cannot be narrowed", async (box) => {
  const { stdout } = await runSource(box, ["-A", `${ROOT}/cli.ts`, "doctor", "--json"]);
  equal(JSON.parse(stdout).narrowing, false);
});

posixTest("a state dir that cannot be made is broken", async (box) => {
  await box.ok(["install", "claude"]);
  Deno.symlinkSync(`${box.root}/absent/deeper`, `${box.root}/link`);
  const { code, stdout } = await box.run(["doctor", "--state-dir", `${box.root}/link/state`]);
  deepEqual([code, /Cannot write in/.test(stdout)], [1, true]);
});
