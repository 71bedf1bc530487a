import { exists, listDir, readText, remove } from "../../lib/base/files.ts";
import { sleep } from "../../lib/base/time.ts";
import { Sandbox } from "../../scripts/lib/sandbox.ts";
import { ROOT } from "../../scripts/lib/task.ts";
import { deepEqual, equal, fail } from "./assert.js";
import { CLEAT } from "./program.js";

export const SILENT = { code: 0, stdout: "", stderr: "" };

class Box extends Sandbox {
  #children = [];

  constructor() {
    super(CLEAT);
  }

  async json(args, options) {
    const split = args.includes("--") ? args.indexOf("--") : args.length;
    return JSON.parse(await this.ok(args.toSpliced(split, 0, "--json"), options));
  }

  /** Runs a command that must fail, and returns its JSON error. */
  async error(args, options) {
    const split = args.includes("--") ? args.indexOf("--") : args.length;
    const { code, stdout, stderr } = await this.run(args.toSpliced(split, 0, "--json"), options);
    equal(code, 1, stdout + stderr);
    return JSON.parse(stdout).error;
  }

  /** Sends a payload to `cleat hook`, which must stay silent. */
  async hook(agent, input, { args = [], ...options } = {}) {
    deepEqual(await this.run(["hook", agent, ...args], { input, ...options }), SILENT);
  }

  /** Sends a Claude Code event. */
  claude(name, id, fields = {}, env = {}) {
    return this.hook("claude", claudePayload(name, id, { cwd: this.project, ...fields }), { env });
  }

  /** Every episode, closed or open, oldest first. */
  async episodes() {
    const lists = await Promise.all([this.json(["log", "--limit", "9999"]), this.json(["ls"])]);
    return lists.flat().sort((a, b) => a.id < b.id ? -1 : 1);
  }

  get log() {
    return readText(`${this.state}/cleat.log`) ?? "";
  }

  /** The text of every file in the state dir but the locks, by relative path. */
  stateFiles(dir = this.state) {
    const entries = (path) =>
      Deno.statSync(`${dir}/${path}`).isFile
        ? [[path.slice(1), readText(`${dir}/${path}`)]]
        : listDir(`${dir}/${path}`).filter((name) => !/^\.?locks$/.test(name)).sort().flatMap((
          name,
        ) => entries(`${path}/${name}`));
    return Object.fromEntries(exists(dir) ? entries("") : []);
  }

  remove(path) {
    remove(path, { recursive: true });
  }

  /** A process that stands in for an agent's. It ends with the test. */
  idleProcess() {
    const args = ["eval", "--no-config", "setTimeout(() => {}, 600_000)"];
    return this.own(new Deno.Command(Deno.execPath(), { args, stdout: "null" }).spawn());
  }

  own(child) {
    this.#children.push(child);
    return child;
  }

  async [Symbol.asyncDispose]() {
    await Promise.all(this.#children.map((child) => kill(child)));
    this[Symbol.dispose]();
  }
}

export function claudePayload(name, id, fields) {
  return { session_id: id, transcript_path: `/t/${id}.jsonl`, hook_event_name: name, ...fields };
}

/** The text for the model in a hook's stdout, or "". */
export function contextOf(stdout) {
  const reply = JSON.parse(stdout || "{}");
  return Object.values(reply.hookSpecificOutput ?? reply).at(-1) ?? "";
}

export function kill(child, signal = "SIGKILL") {
  try {
    child.kill(signal);
  } catch {
    // It has ended already.
  }
  return child.status;
}

/** A test with a fresh sandbox. */
export function test(name, body, { ignore = false } = {}) {
  Deno.test({ name, ignore, sanitizeResources: false, sanitizeOps: false }, async (t) => {
    await using box = new Box();
    await body(box, t);
  });
}

/** A test that needs sh, signals, links or modes. */
export function posixTest(name, body, { ignore = false } = {}) {
  test(name, body, { ignore: ignore || Deno.build.os === "windows" });
}

/** Runs `body` many times at once. The pause lets each process get its stdin before the next starts. */
export async function times(count, body) {
  const runs = [];
  for (let i = 0; i < count; i++, await sleep(0)) {
    runs.push(Promise.try(body, i));
    runs[i].catch(() => {});
  }
  return Promise.all(runs);
}

/** Waits until `probe` gives something. The limit only keeps a failure from hanging. */
export async function until(what, probe) {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(25)) {
    const found = await probe();
    if (found) return found;
  }
  fail(`Gave up waiting for ${what}`);
}

export function recording(name) {
  const text = Deno.readTextFileSync(`${ROOT}/tests/fixtures/recordings/${name}.jsonl`);
  return text.trim().split("\n").map((line) => JSON.parse(line));
}

/** Compares with a file in tests/snapshots. UPDATE_SNAPSHOTS=1 rewrites it. */
export function snapshot(name, text) {
  const path = `${ROOT}/tests/snapshots/${name}`;
  if (Deno.env.get("UPDATE_SNAPSHOTS")) Deno.writeTextFileSync(path, `${text}\n`);
  equal(`${text}\n`, Deno.readTextFileSync(path));
}
