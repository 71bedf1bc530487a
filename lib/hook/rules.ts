// `hook --rules`: gives the model each rule for the files that it touches, once per context window.
import type { AgentEvent } from "../agents/event.ts";
import { ownRulesOf, protocolOf, RULE_FORMATS } from "../agents/hooks.ts";
import type { Access } from "../agents/rule_format.ts";
import { lastRecordOf } from "../conversations/episodes/records.ts";
import type { Notes } from "../ledger/file.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { applies, decide, type Question, type RuleDecision, rulesAbove } from "../rules/decide.ts";
import { pointerText, wholeText } from "../rules/message.ts";
import type { Place } from "../rules/own_texts.ts";
import { Project } from "../rules/project.ts";
import { readerOf, settingsOf } from "../rules/reader.ts";
import { type Rule, RuleFiles } from "../rules/rule_files.ts";
import { checksumOf } from "../system/checksum.ts";
import { asFailure, Failure, type OnProblem, tolerate } from "../system/error.ts";
import { isAbsolute } from "../system/path.ts";
import { processEnv } from "../system/platform.ts";
import type { HookContext } from "./context.ts";
import type { MessageSource } from "./pipeline.ts";
import type { Room } from "./reply.ts";

/** Where an event took place. Finding that out is all that reads outside the project. */
export interface Scene extends Question {
  project: Project;
}

const PREFIX = "rule:";
const MAX_WAITING = 200;
const MAX_LOGGED = 10;
const MAX_REPORTED = 5000;

function accessOf({ agent, tool }: AgentEvent): Access {
  if (tool!.kind === "read" || tool!.kind === "edit") return tool!.kind;
  const isPlain = tool!.paths.length === 1 && ownRulesOf(agent).prints?.test(tool!.command ?? "");
  return isPlain ? "print" : "shell";
}

/** `undefined` if the event has no use for rules. */
export function sceneOf(stateDir: string, event: AgentEvent): Scene | undefined {
  const { kind, source, tool, hasFailed, providerSession } = event;
  const protocol = protocolOf(event.agent);
  // Many a start is followed by no prompt. With no id there is no ledger, and no end of repeats.
  const isEarly = tool?.phase === "before" || (kind === "start" && source !== "compact");
  if (isEarly || !protocol.delivery(event) || !providerSession.trim()) return undefined;
  const cwd = event.cwd && isAbsolute(event.cwd) ? event.cwd : undefined;
  const told = ownRulesOf(event.agent).startsInCwd ? cwd : protocol.projectDir?.(processEnv);
  // A tool's event may name the folder that this one call ran in.
  const launchDir = !told && tool &&
    tolerate(() => {}, () => lastRecordOf(stateDir, event))?.launchDir;
  const launched = launchDir ? Project.at(launchDir) : undefined;
  const project = cwd && launched?.admit(cwd) ? launched : Project.at(told ?? cwd ?? Deno.cwd());
  if (!project) return undefined;
  // After a `cd` a folder's rules still come with its files, as they do from the agent itself.
  const { root } = cwd && project.admit(cwd) || project.start;
  const places = (tool && !hasFailed ? tool.paths : []).map((path) => project.admitFile(path));
  return {
    project,
    here: root === project.start.root ? project.start : { root, path: root },
    touches: places.flatMap((place) => place ? { ...place, access: accessOf(event) } : []),
  };
}

/** Adds what is due and has room, and returns whether anything must wait. */
function deliver(
  rulings: RuleDecision[],
  here: Place,
  ledger: Ledger,
  room: Room,
  forgetsOwn = false,
): boolean {
  const known = new Set<string | undefined>();
  for (const [id, { digest }] of ledger.loaded) if (id.startsWith(PREFIX)) known.add(digest);
  const waiting = new Set<string>();
  for (const { rule, verdict } of rulings) {
    const digest = rule.fingerprint;
    let isSettled = known.has(digest) || verdict.kind === "own";
    if (verdict.kind === "twin") isSettled ||= !waiting.has(verdict.from);
    else if (!isSettled) {
      const text = wholeText(rule, here);
      isSettled = room.add(verdict.kind === "send" && room.holds(text) ? text : pointerText(rule));
    }
    if (isSettled) room.mark(PREFIX + rule.path, digest);
    else waiting.add(rule.path);
    if (forgetsOwn && verdict.kind === "own") ledger.get(PREFIX + rule.path)!.lostOnResume = true;
  }
  return waiting.size > 0;
}

/** The problems that this window has not logged yet. */
function unreported(problems: Failure[], notes: Notes): Failure[] {
  const reported = new Set(notes.reported);
  const fresh = problems.filter(({ message }) => !reported.has(checksumOf(message)));
  if (fresh.length) {
    notes.reported = [...reported, ...fresh.map(({ message }) => checksumOf(message))]
      .slice(-MAX_REPORTED);
  }
  return fresh;
}

function log(problems: Failure[], onProblem: OnProblem): void {
  problems.slice(0, MAX_LOGGED).forEach((problem) => onProblem(problem));
  const rest = problems.length - MAX_LOGGED;
  if (rest <= 0) return;
  onProblem(new Failure("bad_rule", `Skipped ${rest} more rules`, { fix: "See `cleat rules`" }));
}

/** The rules that apply, or none if the window has them all, and what could not be read. */
async function search(
  { stateDir, event: { agent }, window }: HookContext,
  { project }: Scene,
  question: Question,
  byUser: string[],
  isWhole: (rule: Rule) => boolean,
): Promise<{ applying: RuleDecision[]; problems: Failure[] }> {
  const shelf = new RuleFiles(RULE_FORMATS, stateDir);
  const rules = rulesAbove(shelf, question);
  const problems = rules.flatMap(({ path, scope }) =>
    scope.kind === "broken" ? new Failure("bad_rule", `Skipped the rule ${path}: ${scope.why}`) : []
  );
  const isNew = (rule: Rule) => {
    const shown = window.last.ledger.get(PREFIX + rule.path)?.digest;
    return shown !== rule.fingerprint && applies(shelf, rule, question);
  };
  if (!rules.some(isNew)) return { applying: [], problems };

  const [field, texts] = settingsOf(agent, shelf, project.start);
  const byProject = texts.length
    ? (await import("../rules/settings.ts")).namesAt(field, texts)
    : [];
  const reader = readerOf(agent, project.start, byProject, byUser);
  const rulings = decide(shelf, reader, question, isWhole);
  return { applying: rulings.filter(({ verdict }) => verdict.kind !== "idle"), problems };
}

/** Once a subagent has ended, what this turn has sent is due again: twice is better than never. */
async function settleUnsure({ event, window }: HookContext, subagentTool?: string): Promise<void> {
  const hasEnded = !!subagentTool && event.tool?.name === subagentTool;
  if (!window.last.notes.unsure || !(hasEnded || event.kind === "prompt")) return;
  await window.update((ledger, notes) => {
    for (const id of hasEnded ? notes.unsure ?? [] : []) ledger.loaded.delete(id);
    notes.unsure = undefined;
  });
}

export function rulesAdviser(scene: Scene, byUser: string[]): MessageSource {
  const { project, here } = scene;
  return async (context, reply) => {
    const { forgetsOnResume, subagentTool } = ownRulesOf(context.event.agent);
    await settleUnsure(context, subagentTool);
    const earlier = context.window.last.notes.waiting ?? [];
    const touches = earlier.flatMap(({ path, access }) => {
      const place = project.placeOf(path);
      return place ? { ...place, access: access as Access } : [];
    }).concat(scene.touches);
    const isWhole = (rule: Rule) => reply.holds(wholeText(rule, here));
    const { applying, problems } = await search(context, scene, { here, touches }, byUser, isWhole)
      .catch((error) => ({ applying: [], problems: [asFailure(error)] }));
    if (!applying.length && !problems.length && !earlier.length) return;

    const fresh = await reply.compose((ledger, notes, room) => {
      // A hook on a parallel tool call may have left files since this one looked.
      const others = notes.waiting?.filter(({ path }) => !touches.some((own) => own.path === path));
      const before = new Set(ledger.loaded.keys());
      const own = deliver(applying, here, ledger, room, forgetsOnResume) ? touches : [];
      if (subagentTool && context.event.tool) {
        notes.unsure = [
          ...notes.unsure ?? [],
          ...ledger.loaded.keys().filter((id) => !before.has(id)),
        ];
      }
      const waiting = new Map(
        [...others ?? [], ...own].map(({ path, access }) => [path, { path, access }]),
      );
      notes.waiting = waiting.size ? [...waiting.values()].slice(-MAX_WAITING) : undefined;
      return unreported(problems, notes);
    });
    log(fresh, context.onProblem);
  };
}
