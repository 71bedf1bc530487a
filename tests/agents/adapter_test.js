// The suite that every adapter runs. A new adapter fails here until it has its row.
import { bestMatch, protocols, textInReply } from "../../lib/agents/hooks.ts";
import { toEvent } from "../../lib/agents/read_event.ts";
import { adapters } from "../../lib/agents/all.ts";
import { listDir } from "../../lib/system/files.ts";
import { ROOT } from "../../scripts/lib/task.ts";
import { deepEqual, equal, match, ok } from "../support/assert.js";
import { recording, test } from "../support/box.js";
import { callPlugin } from "../support/replay.js";

const env = (name) => ({ HOME: "/home/dev", USERPROFILE: "/home/dev" })[name];
const PROJECT = "/home/dev/project";
const common = (hookEventName) => ({
  hookSpecificOutput: { hookEventName, additionalContext: "T" },
});
const cursor = (name, fields) => ({
  cursor_version: "3",
  conversation_id: "c",
  hook_event_name: name,
  workspace_roots: [PROJECT],
  transcript_path: "/home/dev/.cursor/c.jsonl",
  ...fields,
});

// `calls` are the distinct tool calls in the agent's payloads, in order, and `asks` its dialogs.
const ROWS = {
  claude: {
    prompt: recording("claude/headless-basic")[1],
    reply: common("UserPromptSubmit"),
    transcript: /^\/home\/dev\/\.claude\/projects\/.*\.jsonl$/,
    calls: [
      "shell $ ls",
      "read hello.txt",
      "edit hello.txt",
      "edit new.txt",
      "shell $ exit 3",
      "edit n.ipynb",
      "shell $ touch one.txt",
      "edit w.txt",
    ],
    asks: ["Bash: touch one.txt", `Write: ${PROJECT}/w.txt`],
  },
  codex: {
    prompt: recording("codex/headless-basic")[1],
    reply: common("UserPromptSubmit"),
    transcript: /^\/home\/dev\/\.codex\/sessions\/.*\.jsonl$/,
    calls: [
      "shell $ ls",
      "shell hello.txt $ cat hello.txt",
      "edit hello.txt",
      "edit new.txt",
      "shell $ exit 3",
      "edit hello.txt hi.txt b.txt old.txt",
      "shell sub/a.txt $ cat a.txt",
      "shell $ apply_patch <<'EOF'",
      "edit b.txt",
      "shell $ touch one.txt",
      "edit w.txt",
    ],
    asks: ["Bash: touch one.txt", `apply_patch: ${PROJECT}/w.txt`],
  },
  gemini: {
    prompt: recording("gemini/headless-basic")[1],
    reply: common("BeforeAgent"),
    transcript: /^\/home\/dev\/\.gemini\/tmp\/.*\.jsonl$/,
    calls: [
      "shell $ ls",
      "read hello.txt",
      "edit hello.txt",
      "edit new.txt",
      "shell $ exit 3",
      "shell $ touch one.txt",
      "edit w.txt",
    ],
    asks: ["Shell: touch one.txt", `Edit: ${PROJECT}/w.txt`],
  },
  copilot: {
    prompt: recording("copilot/headless-basic").find(({ event }) => event === "userPromptSubmitted")
      .payload,
    reply: { additionalContext: "T" },
    transcript: /^\/home\/dev\/\.copilot\/session-state\/[\w-]{36}\/events\.jsonl$/,
    calls: ["shell $ ls", "read hello.txt", "edit hello.txt", "edit new.txt", "shell $ exit 3"],
    asks: ["Run command: touch three.txt"],
  },
  opencode: {
    prompt: { agent: "opencode", event: "prompt", providerSession: "ses_1" },
    reply: { context: "T" },
    transcript: /^\/home\/dev\/\.local\/share\/opencode\/opencode\.db$/,
    calls: [
      "shell $ ls",
      "read hello.txt",
      "edit hello.txt",
      "edit new.txt",
      "shell $ exit 3",
      "shell $ touch one.txt",
      "edit w.txt",
    ],
    asks: ["bash: touch one.txt", "edit: w.txt"],
    skip: { recordings: "its recordings are callbacks of the plugin, not payloads" },
  },
  qwen: {
    prompt: recording("qwen/headless-basic")[2],
    reply: common("UserPromptSubmit"),
    transcript: /^\/home\/dev\/\.qwen\/projects\/.*\.jsonl$/,
    calls: [
      "shell $ ls",
      "read hello.txt",
      "edit hello.txt",
      "edit new.txt",
      "shell $ exit 3",
      "shell $ touch one.txt; sleep 2",
      "edit w.txt",
    ],
    asks: ["run_shell_command: touch one.txt; sleep 2", `write_file: ${PROJECT}/w.txt`],
  },
  pi: {
    prompt: { ...recording("pi/headless-basic")[1], pid: undefined },
    reply: { context: "T" },
    transcript: /^\/home\/dev\/\.pi\/agent\/sessions\/.*\.jsonl$/,
    calls: [
      "shell $ ls",
      "read hello.txt",
      "edit hello.txt",
      "edit new.txt",
      "shell $ exit 3",
      "shell $ touch one.txt; sleep 2",
    ],
    asks: ["May it run touch one.txt; sleep 2"],
    // It takes the word after these for their value, whatever that looks like.
    valueFlags: ["--session"],
  },
  cursor: {
    prompt: cursor("beforeSubmitPrompt"),
    reply: { additional_context: "T" },
    transcript: /c\.jsonl$/,
    // Written from its documentation.
    payloads: [
      cursor("preToolUse", { tool_name: "Shell", tool_input: { command: "ls" } }),
      cursor("beforeReadFile", { file_path: "hello.txt" }),
      cursor("postToolUse", { tool_name: "Write", tool_input: { file_path: "new.txt" } }),
    ],
    calls: ["shell $ ls", "read hello.txt", "edit new.txt"],
    asks: [],
    skip: { recordings: "no real Cursor has been recorded" },
  },
};

const linesIn = (path) =>
  Deno.readTextFileSync(`${ROOT}/tests/fixtures/${path}`).trim().split("\n").map((line) =>
    JSON.parse(line)
  );

/** What the plugin sends for opencode's callbacks, caught by a command in cleat's place. */
async function sentByPlugin(box, lines) {
  const sent = `${box.root}/sent`;
  await box.ok(["install", "opencode"]);
  const plugin = `${box.home}/.config/opencode/plugins/cleat.js`;
  const command = [
    Deno.execPath(),
    "eval",
    "--no-config",
    `Deno.writeTextFileSync(${
      JSON.stringify(sent)
    }, await new Response(Deno.stdin.readable).text() + "\\n", { append: true })`,
  ];
  box.write(
    plugin,
    Deno.readTextFileSync(plugin).replace(
      /(?<=const COMMAND = ).*/,
      () => `${JSON.stringify(command)};`,
    ),
  );
  const calls = lines.map(({ event, payload }) =>
    payload.input.type
      ? { hook: "event", input: { event: payload.input } }
      : { hook: event, ...payload }
  );
  await callPlugin(box, calls, false);
  return Deno.readTextFileSync(sent).trim().split("\n").map((line) => ({
    payload: { ...JSON.parse(line), cwd: PROJECT },
  }));
}

async function toolEvents(box, agent) {
  const written = ROWS[agent].payloads?.map((payload) => ({ payload }));
  const lines = written ?? linesIn(`tool-payloads/${agent}.jsonl`);
  const sent = agent === "opencode" ? await sentByPlugin(box, lines) : lines;
  return sent.map(({ event, payload }) => ({
    ...toEvent(payload, { env, agent, eventName: event }),
    sentAs: event ?? payload.hook_event_name,
  }));
}

function summarise({ kind, paths, command }) {
  ok(paths.every((path) => path.startsWith(`${PROJECT}/`)), paths.join());
  return [
    kind,
    ...paths.map((path) => path.slice(PROJECT.length + 1)),
    ...command ? ["$", command.split("\n")[0]] : [],
  ].join(" ");
}

Deno.test("hooks and commands know the same agents, and each has its row", () => {
  deepEqual(new Set(adapters.map(({ protocol }) => protocol)), new Set(protocols));
  deepEqual(adapters.map(({ name }) => name).sort(), Object.keys(ROWS).sort());
});

for (const { name: agent, protocol, wiring, launch } of adapters) {
  const row = ROWS[agent];

  test(`${agent}: an event carries the tool call, the dialog and the transcript`, async (box) => {
    const events = await toolEvents(box, agent);
    const calls = events.filter(({ tool }) => tool);
    deepEqual([...new Set(calls.map(({ tool }) => summarise(tool)))], row.calls);
    for (const { kind, tool, sentAs = "" } of calls) {
      equal(
        tool.phase,
        kind === "permission" || /^(pre|before|permission)/i.test(sentAs) ? "before" : "after",
      );
    }
    deepEqual(events.flatMap(({ asks }) => asks ?? []), row.asks);
    for (const { transcript } of events) match(transcript, row.transcript);
  }, { ignore: Deno.build.os === "windows" });

  test(`${agent}: a text arrives once, in exactly the agent's reply`, async (box) => {
    const once = () => box.ok(["once", "k", "--text", "T"], { input: row.prompt });
    deepEqual([JSON.parse(await once()), await once()], [row.reply, ""]);
    equal(textInReply(row.reply), "T");
    deepEqual((await box.json(["ls"])).map((e) => [e.agent, e.state]), [[agent, "working"]]);
  });

  Deno.test(`${agent}: a tool call of a strange shape is no error`, () => {
    for (
      const input of [null, 7, [], { command: 7, file_path: [], path: {} }, "\0", {
        command: "cat \0",
      }]
    ) {
      const tool = {
        tool_name: "Bash",
        toolName: "bash",
        tool_input: input,
        toolArgs: input,
        tool: { name: "bash", args: input },
      };
      const eventName = wiring.events?.find((name) => /^(postToolUse|AfterTool)$/i.test(name)) ??
        "tool";
      deepEqual(toEvent({ ...row.prompt, ...tool }, { env, agent, eventName }).tool.paths, []);
    }
  });

  Deno.test(`${agent}: it knows each event that it wires, and one of them delivers text`, () => {
    const events = (wiring.events ?? ["prompt"]).map((eventName) =>
      toEvent(row.prompt, { env, agent, eventName })
    );
    ok(events.some((event) => event.kind === "prompt" && protocol.delivery(event)));
  });

  Deno.test(`${agent}: a prompt or an id that looks like a flag stays a value`, () => {
    const args = launch.args({ token: "--id", prompt: "--help", extra: [] });
    const end = args.includes("--") ? args.indexOf("--") : args.length;
    const flags = args.slice(0, end).filter((_, i) => !row.valueFlags?.includes(args[i - 1]));
    deepEqual(flags.filter((arg) => arg === "--id" || arg === "--help"), []);
    ok(["--id", "--help"].every((value) => args.some((arg) => arg.endsWith(value))));
  });

  const skipped = row.skip?.recordings;
  Deno.test(
    `${agent}: every recorded payload tells its agent and event${
      skipped ? ` (skipped: ${skipped})` : ""
    }`,
    { ignore: !!skipped },
    () => {
      const files = listDir(`${ROOT}/tests/fixtures/recordings/${agent}`);
      for (const line of files.flatMap((file) => linesIn(`recordings/${agent}/${file}`))) {
        const payload = line.payload ?? line;
        deepEqual(
          toEvent(payload, { env }),
          toEvent(payload, { env, agent, eventName: line.event }),
        );
        equal(bestMatch(payload, protocols.toReversed()), agent);
      }
    },
  );
}

test("opencode: the dialog for a patch names each of its files", async (box) => {
  const files = [{ filePath: `${PROJECT}/a, b`, movePath: `${PROJECT}/c` }, {
    filePath: `${PROJECT}/d`,
  }];
  const properties = {
    sessionID: "s",
    permission: "edit",
    metadata: { filepath: "a, b, d", files },
  };
  const [{ payload }] = await sentByPlugin(box, [{
    payload: { input: { type: "permission.asked", properties } },
  }]);
  deepEqual(
    toEvent(payload, { env }).tool.paths,
    ["a, b", "c", "d"].map((name) => `${PROJECT}/${name}`),
  );
}, { ignore: Deno.build.os === "windows" });
