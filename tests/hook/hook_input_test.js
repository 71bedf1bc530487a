import { deepEqual, equal, match, ok } from "../support/assert.js";
import { claudePayload, contextOf, SILENT, test, until } from "../support/box.js";

const prompt = (fields) => claudePayload("UserPromptSubmit", "s", fields);

test("bad input is silent, logged, and harms no record", async (box) => {
  await box.claude("SessionStart", "s");
  const before = await box.json(["ls"]);
  for (
    const [args, input, logged] of [
      [["claude"], "", /bad_payload .*empty/],
      [["claude"], '{"session_id":"s","prompt":"SECRET', /bad_payload .*not complete/],
      [["claude"], "[1]", /not a JSON object/],
      [["claude"], prompt({ session_id: 7 }), /"session_id" must be of type string/],
      [["claude"], prompt({ hook_event_name: "Nope" }), /unknown_event .*"Nope"/],
      [["claude"], prompt({ hook_event_name: "constructor" }), /unknown_event/],
      [["claude"], prompt({ session_id: "x".repeat(4097) }), /too_large/],
      [["claude", "--nope"], prompt(), /usage .*--nope/],
      [["claude", "--pid", "x"], prompt(), /usage .*--pid/],
      [[], prompt(), /usage .*one agent/],
      [["Bad Word"], { event: "start" }, /invalid_agent/],
      [["builder"], { event: "start", pid: "7" }, /"pid" must be/],
    ]
  ) {
    deepEqual(await box.run(["hook", ...args], { input }), SILENT);
    match(box.log.trimEnd().split("\n").at(-1), logged);
  }
  ok(!box.log.includes("SECRET"));
  deepEqual(await box.json(["ls"]), before);
});

test("a hook is silent when the state dir cannot be made, unless asked to explain", async (box) => {
  const args = ["hook", "claude", "--state-dir", `${box.write("file", "")}/state`];
  deepEqual(await box.run(args, { input: prompt() }), SILENT);
  const { code, stderr } = await box.run(args, { input: prompt(), env: { CLEAT_DEBUG: "1" } });
  equal(code, 0);
  match(stderr, /^cleat hook claude: Cannot write .*file\/state/);
});

test("a hook does not wait for stdin to close", async (box) => {
  for (
    const [text, args] of [[`${JSON.stringify(prompt())} {"more`, []], ["", [
      "--provider-session",
      "t",
    ]]]
  ) {
    const child = box.own(box.spawn(["hook", "claude", ...args]));
    await child.stdin.getWriter().write(new TextEncoder().encode(text));
    let status;
    child.status.then((ended) => status = ended);
    equal((await until("the hook to end", () => status)).code, 0);
  }
  deepEqual((await box.episodes()).map((e) => e.providerSession), ["s", "t"]);
});

test("a byte-order mark, CRLF, indentation and a 5 MB prompt are ordinary [long]", async (box) => {
  const payload = prompt({ prompt: '}"é\\{'.repeat(1_000_000), session_title: "é}" });
  const input = `\ufeff${JSON.stringify(payload, null, 2).replaceAll("\n", "\r\n")}`;
  const env = { CLEAT_KEEP_LAST_PROMPT: "1", CLEAT_CONTEXT_DEPTH: "3" };
  await box.hook("claude", input, { env });
  equal(contextOf(await box.ok(["once", "k", "--text", "T"], { input, env })), "T");
  equal(box.log, "");
  deepEqual((await box.episodes()).map((e) => [e.state, e.title]), [["working", "é}"]]);
});

test("input over 32 MiB is refused", async (box) => {
  await box.hook("claude", prompt({ prompt: "x".repeat(33 * 2 ** 20) }));
  match(box.log, /too_large .*32 MiB/);
  deepEqual(await box.episodes(), []);
});

test("other commands fail with one line and exit 1", async (box) => {
  const file = box.write("file", "");
  for (
    const args of [
      ["nope"],
      ["ls", "--nope"],
      ["ls", "--state", "busy"],
      ["ls", "--", "x"],
      ["log", "--limit", "-1"],
      ["show"],
      ["show", "missing"],
      ["install", "nobody"],
      ["--state-dir", `${file}/x`, "episode", "start"],
    ]
  ) {
    const { code, stdout, stderr } = await box.run(args);
    deepEqual([code, stdout], [1, ""], args.join(" "));
    match(stderr, /^cleat: [^\n]+\n$/);
    deepEqual(Object.keys(await box.error(args)), ["code", "message", "retryable"]);
  }
});
