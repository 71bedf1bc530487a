// `hook --collisions`: tells an agent that another conversation has just edited the same file.
import { type OnProblem, quoted, tolerate } from "../system/error.ts";
import { printable, someOf } from "../system/text.ts";
import { type Editor, isKnownGone, noteEdit } from "../conversations/episodes/edits.ts";
import { shortId } from "../conversations/episodes/episode_id.ts";
import { hasClosed, keyOf, lastRecordOf } from "../conversations/episodes/records.ts";
import { namesOf } from "../conversations/names/records.ts";
import type { MessageSource } from "./deliver.ts";

const MAX_CONVERSATIONS = 4;
const MAX_FILES = 5;

/** What to call the conversation, or `undefined` if it is not open. */
function titleOf(stateDir: string, editor: Editor, onProblem: OnProblem): string | undefined {
  const episode = tolerate(onProblem, () => lastRecordOf(stateDir, editor));
  if (!episode || episode.state === "closed" || hasClosed(stateDir, episode.id)) return undefined;
  if (isKnownGone(stateDir, episode)) return undefined;
  const { agent, providerSession } = editor;
  const name = tolerate(onProblem, () => namesOf(stateDir, agent, providerSession)[0]?.name) ??
    episode.name;
  return `${agent}, ${name ? `named ${quoted(name)}` : `episode ${shortId(episode.id)}`}`;
}

function ago(time: string): string {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  return minutes < 1 ? "less than a minute ago" : `${minutes} minute${minutes > 1 ? "s" : ""} ago`;
}

export const collisions: MessageSource = async ({ stateDir, event, onProblem }) => {
  const { tool, providerSession } = event;
  if (tool?.kind !== "edit" || tool.phase !== "after" || tool.failed) return [];
  if (!providerSession.trim()) return [];
  const titles = new Map<string, string | undefined>();
  const title = (other: Editor) => {
    if (!titles.has(keyOf(other))) titles.set(keyOf(other), titleOf(stateDir, other, onProblem));
    return titles.get(keyOf(other));
  };
  const found: { who: string; what: string }[] = [];
  for (const path of tool.paths) {
    const others = await noteEdit(stateDir, event, path, (other) => !!title(other), onProblem);
    found.push(
      ...others.map((other) => ({ who: title(other)!, what: `${path} ${ago(other.at)}` })),
    );
  }
  if (!found.length) return [];
  const lines = [...Map.groupBy(found, ({ who }) => who)].map(([who, files]) =>
    `Another open conversation (${who}) edited ${someOf(files.map(({ what }) => what), MAX_FILES)}.`
  );
  const rest = lines.length - MAX_CONVERSATIONS;
  const text = [
    ...lines.slice(0, MAX_CONVERSATIONS).map(printable),
    ...rest > 0 ? [`So did ${rest} more.`] : [],
    "You may be overwriting each other. Read the file again before you change it further, and " +
    "tell the user.",
  ].join("\n");
  return [{ name: "collision", text }];
};
