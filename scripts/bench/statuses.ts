import { applyToEpisode } from "../../lib/conversations/episodes/apply.ts";
import type { Sandbox } from "../lib/sandbox.ts";
import { start } from "../lib/task.ts";
import type { Episode } from "../../mod.ts";
import { cleat, emptyDeno } from "./hooks.ts";
import { interleave, report } from "./measure.ts";

const AGENTS = 20;
const TRANSCRIPT_BYTES = 100_000_000;

/** For each client, where a transcript lies and how it holds a prompt. */
const CLIENTS: Record<string, [(id: string) => string, object]> = {
  claude: [(id) => `projects/p/${id}.jsonl`, { type: "user", message: { content: "Go" } }],
  codex: [(id) => `sessions/2026/01/01/rollout-${id}.jsonl`, {
    type: "event_msg",
    payload: { type: "user_message", message: "Go" },
  }],
  gemini: [(id) => `tmp/p/chats/${id}.jsonl`, { type: "user", content: [{ text: "Go" }] }],
  copilot: [(id) => `session-state/${id}/events.jsonl`, {
    type: "user.message",
    data: { content: "Go" },
  }],
};

/** The worst case for a reader: no title and no end of a turn, so it reads every window in full. */
export async function startAgents(
  box: Sandbox,
  folderOf?: (agent: number) => Promise<string>,
): Promise<void> {
  await box.initRepo(
    Object.fromEntries(Array.from({ length: 200 }, (_, i) => [`d${i % 10}/${i}.txt`, `${i}\n`])),
  );
  const filler = `${JSON.stringify({ type: "reply", text: "wörd ".repeat(200) })}\n`;
  const files = Object.entries(CLIENTS).map(([agent, [pathOf, prompt]]) => {
    const text = `${JSON.stringify(prompt)}\n${filler.repeat(TRANSCRIPT_BYTES / filler.length)}`;
    return { agent, pathOf, model: box.write(`${box.root}/${agent}.jsonl`, text) };
  });
  for (let i = 0; i < AGENTS; i++) {
    const { agent, pathOf, model } = files[i % files.length];
    const providerSession = crypto.randomUUID();
    const transcript = box.write(`${box.home}/.${agent}/${pathOf(providerSession)}`, "");
    Deno.copyFileSync(model, transcript);
    const { pid } = box.own(start(["sleep", "3600"], {}));
    const event = {
      agent,
      providerSession,
      transcript,
      pid,
      cwd: await folderOf?.(i) ?? box.project,
    };
    await applyToEpisode(box.state, { ...event, kind: "prompt" });
    if (i % 3 === 0) await applyToEpisode(box.state, { ...event, kind: "permission" });
  }
  const read = (await box.json<Episode[]>(["ls"])).filter(({ summary }) => summary === "Go");
  if (read.length !== AGENTS) throw new Error(`ls read ${read.length} of ${AGENTS} transcripts`);
}

export async function statuses(box: Sandbox, rounds: number): Promise<void> {
  await startAgents(box);
  const ls = {
    name: "ls, 20 live agents, 100 MB of transcript each",
    next: () => cleat(box, ["ls"]),
  };
  report(await interleave([emptyDeno(box), ls], Math.ceil(rounds / 3)));
}
