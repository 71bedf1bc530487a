import assert from "node:assert/strict";
import * as fc from "fast-check";
import { EpisodeStore, HookCall } from "../../mod.ts";
import { recording, recordingNames } from "../lib/payloads.ts";
import type { Sandbox } from "../lib/sandbox.ts";

interface Recorded {
  agent: string;
  name: string;
  payload: Record<string, string>;
}

interface Modelled {
  conversation: string;
  isOpen: boolean;
  /** The index of the episode that it continues, or -1. */
  continues: number;
}

function recordings(): Recorded[][] {
  return ["claude", "codex", "copilot", "gemini"].flatMap((agent) =>
    recordingNames(agent).map((name) =>
      recording(name).map((line) => ({
        agent,
        name: line.event ?? line.hook_event_name,
        payload: line.payload ?? line,
      }))
    )
  );
}

/** The rules for opening and closing, stated on the agents' own words and with none of cleat's code. */
function step(episodes: Modelled[], { agent, name, payload }: Recorded): void {
  const conversation = `${agent} ${
    payload.parentAgentId ?? payload.parent_agent_id ?? payload.session_id ?? payload.sessionId
  }`;
  const last = episodes.findLastIndex((episode) => episode.conversation === conversation);
  const isStart = /^sessionStart$/i.test(name);
  const isPrompt = /^(UserPromptSubmit|userPromptSubmitted|BeforeAgent)$/.test(name);
  const isTool = /^((pre|post)ToolUse|(Before|After)Tool)/i.test(name);
  const isTopLevel = !(payload.agent_id ?? payload.agentId);
  const opens = last < 0 ? isStart || isPrompt || isTool : !episodes[last].isOpen && isTopLevel &&
    (isPrompt || (isStart && payload.source !== "compact"));
  if (opens) episodes.push({ conversation, isOpen: true, continues: last });
  else if (last >= 0 && /^sessionEnd$/i.test(name)) episodes[last].isOpen = false;
}

/** Each conversation's episodes in order, as "open or not, and whether it continues the one before". */
function byConversation(episodes: Modelled[]): Record<string, unknown> {
  const entries = episodes.map(({ conversation, isOpen, continues }, i) => {
    const previous = episodes.slice(0, i).findLastIndex((other) =>
      other.conversation === conversation
    );
    return { conversation, isOpen, isLinked: continues === previous };
  });
  return { ...Object.groupBy(entries, ({ conversation }) => conversation) };
}

async function observed(dir: string): Promise<Modelled[]> {
  const store = EpisodeStore.open(dir);
  const all = [...await store.list(), ...await store.log(Infinity)].sort((a, b) =>
    a.id < b.id ? -1 : 1
  );
  return all.map((episode) => ({
    conversation: `${episode.agent} ${episode.providerSession}`,
    isOpen: episode.state !== "closed",
    continues: all.findIndex(({ id }) => id === episode.continues),
  }));
}

/** Plays recorded conversations with events doubled, dropped, delayed and interleaved. */
export async function checkModel(box: Sandbox, histories: number, seed: number): Promise<string> {
  // A pid would bring in the rules for processes, which the model leaves out.
  for (const name of ["CLAUDE_PID", "CLEAT_TICKET"]) Deno.env.delete(name);
  const fate = fc.record({
    copies: fc.constantFrom(1, 1, 1, 0, 2),
    gap: fc.nat(9),
    delay: fc.constantFrom(0, 0, 0, 0, 30),
  });
  const conversation = fc.tuple(
    fc.constantFrom(...recordings()),
    fc.array(fate, { minLength: 24, maxLength: 24 }),
  );
  let events = 0;
  const property = fc.asyncProperty(
    fc.array(conversation, { minLength: 2, maxLength: 4 }),
    async (conversations) => {
      const timeline = conversations.flatMap(([lines, fates]) => {
        let time = 0;
        return lines.flatMap((line, i) => {
          const { copies, gap, delay } = fates[i % fates.length];
          time += gap;
          return Array.from(
            { length: copies },
            (_, copy) => ({ line, at: time + (copy === copies - 1 ? delay : 0) }),
          );
        });
      }).sort((a, b) => a.at - b.at);
      box.remove(box.state);
      const model: Modelled[] = [];
      const problems: unknown[] = [];
      for (const { line } of timeline) {
        step(model, line);
        await HookCall.read({
          stateDir: box.state,
          payload: line.payload,
          onProblem: (problem) => problems.push(problem),
        });
      }
      events += timeline.length;
      assert.deepEqual([problems, byConversation(await observed(box.state))], [
        [],
        byConversation(model),
      ]);
    },
  );
  await fc.assert(property, { seed, numRuns: histories });
  return `${histories} histories of ${events} events agree with the model`;
}
