import { deepEqual, equal, fail } from "../support/assert.js";
import { listDir } from "../../lib/system/files.ts";
import { ROOT } from "../../scripts/lib/task.ts";
import { toEvent } from "../../lib/agents/read_event.ts";
import { applyEvent } from "../../lib/hook/record.ts";
import { EpisodeStore } from "../../mod.ts";
import { recording, test } from "../support/box.js";
import { replay } from "../support/replay.js";

// For each recording, its episodes in order of opening: the conversation (A, B, ...), how the
// episode ended or what state it is left in, and after "<" the episode that it continues.
const EXPECTED = {
  claude: {
    "A:other": [
      "api-error",
      "compact-auto",
      "fork",
      "headless-basic",
      "headless-sighup",
      "headless-sigint",
      "headless-sigterm",
      "resume-other-cwd",
      "skill-slash",
      "skill-use",
      "subagent",
      "subagent-background",
      "worktree-headless",
      "worktree-resume",
      "worktree-subagent",
      "worktree-tool",
      "concurrent-and-logout",
    ],
    "A:prompt_input_exit": [
      "compact",
      "ctrl-c",
      "no-prompt",
      "permission",
      "worktree",
      "worktree-keep",
    ],
    "A:clear B:prompt_input_exit<0": ["clear"],
    "A:working": ["headless-sigkill"],
    "A:other A:other<0": ["named"],
    "A:other A:other<0 A:other<1": ["resume"],
    "A:resume B:prompt_input_exit": ["resume-in-app"],
    "": ["resume-unknown"],
  },
  codex: {
    "A:other": [
      "compact",
      "ephemeral",
      "fork",
      "headless-basic",
      "headless-sigint",
      "headless-sigterm",
      "permission-and-interrupt",
      "resume",
      "resume-by-name",
      "resume-other-cwd",
      "resume-unknown-name",
      "skill-mention",
      "skill-use",
      "skill-use-code-mode",
      "subagent",
    ],
    "A:other B:other": ["clear"],
    "A:other A:other<0": ["daemon-reconnect"],
    "A:other B:other C:other": ["new-and-fork"],
    "A:working": ["headless-sighup"],
    "A:idle": ["interactive-sighup", "interactive-sigterm"],
    "": ["quit-without-prompt"],
  },
  gemini: {
    "A:exit": [
      "compact",
      "compact-auto",
      "context-injected",
      "headless-basic",
      "headless-sighup",
      "headless-sigint",
      "headless-sigterm",
      "interactive-sighup",
      "interactive-sigterm",
      "minted-id",
      "resume",
      "resume-minted-id",
      "skill-slash",
      "skill-use",
      "subagent",
      "terminal-closed",
    ],
    "A:clear B:exit<0": ["clear"],
  },
  copilot: {
    "A:complete": [
      "compact-auto",
      "headless-basic",
      "headless-sighup",
      "headless-sigint",
      "headless-sigterm",
      "pascal-case",
      "skill-use",
      "subagent",
      "worktree",
    ],
    "A:error": ["api-error"],
    "A:user_exit B:user_exit": ["clear"],
    "A:switched B:user_exit": ["new"],
    "A:complete A:complete<0 A:complete<1": ["resume"],
    "A:idle": ["compact", "permission", "skill-slash"],
    "A:working": ["headless-sigkill"],
    "": ["no-prompt"],
  },
  // Only the wiring tells that a run is headless, or that its terminal is gone.
  qwen: {
    "A:idle": ["headless-basic"],
    "A:working": ["headless-api-error"],
    "A:prompt_input_exit": ["permission-and-interrupt"],
    "A:clear B:prompt_input_exit<0": ["commands-and-clear"],
  },
  pi: {
    "A:exit": ["headless-basic"],
    "A:clear B:interrupted<0": ["interactive-new-terminal-closed"],
  },
  // The plugin's process has ended by the time of the listing.
  opencode: {
    "A:exit": [
      "fork",
      "headless-basic",
      "resume",
      "skill-and-shell-env",
      "skill-use",
      "subagent",
      "terminal-closed",
    ],
    "A:switched B:exit": ["interactive-compact-new"],
    "A:lost": ["headless-sigint", "headless-sigterm", "resume-other-cwd"],
  },
};

/** Like `replay`, without a process for each of the many lines. */
async function apply(box, agent, name) {
  const env = (variable) => variable === "CLAUDE_PID" ? `${Deno.pid}` : undefined;
  const pid = ["gemini", "copilot", "qwen"].includes(agent) ? Deno.pid : undefined;
  for (const line of recording(`${agent}/${name}`)) {
    const event = toEvent(line.payload ?? line, { agent, env, pid, eventName: line.event });
    await applyEvent(box.state, event, fail);
  }
}

function summarise(episodes) {
  const sessions = [...new Set(episodes.map((e) => e.providerSession))];
  return episodes.map((e) => {
    const link = e.continues ? `<${episodes.findIndex(({ id }) => id === e.continues)}` : "";
    return `${"ABC"[sessions.indexOf(e.providerSession)]}:${e.endReason ?? e.state}${link}`;
  }).join(" ");
}

Deno.test("the table covers every recording", () => {
  const dir = `${ROOT}/tests/fixtures/recordings`;
  for (const agent of listDir(dir)) {
    const listed = Object.values(EXPECTED[agent]).flat().map((name) => `${name}.jsonl`);
    deepEqual(listed.sort(), listDir(`${dir}/${agent}`).sort());
  }
});

for (const [agent, outcomes] of Object.entries(EXPECTED)) {
  for (const [expected, names] of Object.entries(outcomes)) {
    for (const name of names) {
      test(`${agent}/${name} replays to "${expected}"`, async (box) => {
        await (agent === "opencode" ? replay(box, `${agent}/${name}`) : apply(box, agent, name));
        const store = EpisodeStore.open(box.state);
        const episodes = [...await store.list(), ...await store.log()].sort((a, b) =>
          a.id < b.id ? -1 : 1
        );
        equal(summarise(episodes), expected);
        deepEqual(episodes.filter((e) => e.agent !== agent), []);
        equal(box.log, "");
      });
    }
  }
}

for (
  const [name, expected] of Object.entries({
    "claude/permission": "idle working working waiting waiting working idle -",
    "claude/ctrl-c": "idle working idle -",
    "codex/permission-and-interrupt": "idle working working waiting working idle working idle -",
    "qwen/permission-and-interrupt": "idle working idle idle working waiting waiting working " +
      "working working idle idle working waiting waiting idle working idle -",
    "copilot/permission": "working working working working waiting working idle",
  })
) {
  test(`${name} passes through the right states`, async (box) => {
    const states = [];
    const look = async () => states.push((await box.json(["ls"]))[0]?.state ?? "-");
    // Another test's stop hook is a child of this process, and would make it an agent at work.
    await replay(box, name, look, undefined, box.idleProcess().pid);
    equal(states.join(" "), expected);
  });
}
