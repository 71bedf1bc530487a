// `hook --rules`: gives the model each rule for the files that it touches, once per context window.
import type { AgentEvent } from "../agents/event.ts";
import { ownRulesOf, protocolOf, RULE_FORMATS } from "../agents/hooks.ts";
import type { Access } from "../agents/rule_format.ts";
import { RULE_PREFIX } from "../ledger/entry.ts";
import type { Notes } from "../ledger/file.ts";
import { fits } from "../ledger/fit.ts";
import type { Ledger } from "../ledger/ledger.ts";
import {
  applies,
  decide,
  type RuleDecision,
  rulesAbove,
  type WorkingSet,
} from "../rules/decide.ts";
import { pointerText, wholeText } from "../rules/message.ts";
import type { TouchedFile } from "../rules/own_texts.ts";
import { Project } from "../rules/project.ts";
import { agentLoadsOf, settingsOf } from "../rules/reader.ts";
import { type Rule, RuleFiles, tooDeep } from "../rules/rule_files.ts";
import { checksumOf } from "../system/checksum.ts";
import { asFailure, Failure, type OnProblem } from "../system/error.ts";
import { isAbsolute } from "../system/path.ts";
import { processEnv } from "../system/platform.ts";
import { someOf } from "../system/text.ts";
import type { HookContext } from "./context.ts";
import type { Channel, Message, MessageSource } from "./deliver.ts";
import { peekAtEpisode } from "./record.ts";
import type { Ledgers } from "./window_ledger.ts";

/** Where an event took place. Finding that out is all that reads outside the project. */
export interface RuleContext extends WorkingSet {
  project: Project;
}

const MAX_WAITING = 200;
const MAX_LOGGED = 10;
const MAX_REPORTED = 5000;

function accessOf({ agent, tool }: AgentEvent): Access {
  if (tool!.kind === "read" || tool!.kind === "edit") return tool!.kind;
  const isPlain = tool!.paths.length === 1 && ownRulesOf(agent).prints?.test(tool!.command ?? "");
  return isPlain ? "print" : "shell";
}

/** `undefined` if the event has no use for rules. */
export function ruleContextOf(
  stateDir: string,
  event: AgentEvent,
  onProblem: OnProblem,
): RuleContext | undefined {
  const { kind, source, tool, providerSession } = event;
  const protocol = protocolOf(event.agent);
  // Many a start is followed by no prompt. With no id there is no ledger, and no end of repeats.
  const isEarly = tool?.phase === "before" || (kind === "start" && source !== "compact");
  if (isEarly || !protocol.delivery(event) || !providerSession.trim()) return undefined;
  const cwd = event.cwd && isAbsolute(event.cwd) ? event.cwd : undefined;
  const told = ownRulesOf(event.agent).startsInCwd ? cwd : protocol.projectDir?.(processEnv);
  // A tool's event may name the folder that this one call ran in.
  const launchDir = !told && tool &&
    peekAtEpisode(stateDir, event, onProblem)?.launchDir;
  const launched = launchDir ? Project.at(launchDir) : undefined;
  const project = cwd && launched?.admit(cwd) ? launched : Project.at(told ?? cwd ?? Deno.cwd());
  if (!project) return undefined;
  // After a `cd` a folder's rules still come with its files, as they do from the agent itself.
  const { root } = cwd && project.admit(cwd) || project.start;
  const places = (tool && !tool.failed ? tool.paths : []).map((path) => project.admitFile(path));
  return {
    project,
    here: root === project.start.root ? project.start : { root, path: root },
    touches: places.flatMap((place) => place ? { ...place, access: accessOf(event) } : []),
  };
}

/** The fingerprints of the rules that a window has. A rule that was moved or copied is not sent again. */
function fingerprintsIn(ledger: Ledger): Set<string | undefined> {
  const rules = ledger.loaded.entries().filter(([id]) => id.startsWith(RULE_PREFIX));
  return new Set(rules.map(([, { digest }]) => digest));
}

/** Marks a rule as decided, without saying that the window has its text. */
function withheldDigest(rule: Rule): string {
  return `withheld ${rule.fingerprint}`;
}

function isWithheld({ verdict: { kind } }: RuleDecision): boolean {
  return kind === "needless" || kind === "private";
}

/** A message for each rule. It has no text if the window gets the rule in another way. */
function messagesFor(
  { event, window, onProblem }: HookContext,
  channel: Channel,
  decisions: RuleDecision[],
  { here, touches }: WorkingSet,
): Message[] {
  const { forgetsOnResume, subagentTool } = ownRulesOf(event.agent);
  const knownBefore = fingerprintsIn(window.last.ledger);
  const postponed = new Set<string>();
  let known: Set<string | undefined> | undefined;

  const textOf = ({ rule, verdict: { kind } }: RuleDecision): string => {
    if (kind === "own" || kind === "duplicate" || knownBefore.has(rule.fingerprint)) return "";
    const text = wholeText(rule, here);
    return kind === "send" && fits(text, channel) ? text : pointerText(rule);
  };
  const mark = (decision: RuleDecision, { window: ledger, notes }: Ledgers): void => {
    const { rule, verdict } = decision;
    const id = RULE_PREFIX + rule.path;
    const digest = isWithheld(decision) ? withheldDigest(rule) : rule.fingerprint;
    if (subagentTool && event.tool && !ledger.isLoaded(id)) (notes.unsure ??= []).push(id);
    if (ledger.get(id)?.digest !== digest) {
      ledger.markRecommended(id, 1);
      Object.assign(ledger.get(id)!, { digest, lostOnResume: channel.lostOnResume });
    }
    if (forgetsOnResume && verdict.kind === "own") ledger.get(id)!.lostOnResume = true;
  };
  return decisions.map((decision) => {
    const { rule, verdict } = decision;
    return {
      name: rule.path,
      text: isWithheld(decision) ? "" : textOf(decision),
      claim(ledgers) {
        // A hook on a parallel tool call may have sent it since this one looked.
        const isKnown = (known ??= fingerprintsIn(ledgers.window)).has(rule.fingerprint);
        if (!isKnown && verdict.kind === "duplicate" && postponed.has(verdict.from)) return false;
        mark(decision, ledgers);
        return !isKnown;
      },
      postpone({ notes }) {
        if (!postponed.size) setWaiting(notes, touches, touches, onProblem);
        postponed.add(rule.path);
      },
    };
  });
}

/** Replaces the files `looked` at in the waiting list. A parallel hook may have left others there. */
function setWaiting(
  notes: Notes,
  looked: TouchedFile[],
  waiting: TouchedFile[],
  onProblem: OnProblem,
): void {
  const others = notes.waiting?.filter(({ path }) => !looked.some((own) => own.path === path));
  const byPath = new Map(
    [...others ?? [], ...waiting].map(({ path, access }) => [path, { path, access }]),
  );
  notes.waiting = byPath.size ? [...byPath.values()].slice(-MAX_WAITING) : undefined;
  const dropped = [...byPath.keys()].slice(0, -MAX_WAITING);
  if (!dropped.length) return;
  const problem = `Only ${MAX_WAITING} files wait for rules that found no room in a reply`;
  onProblem(new Failure("too_large", `${problem}, so some may not come for ${someOf(dropped)}`));
}

/** Logs each problem once for each window. */
async function logOnce({ window, onProblem }: HookContext, problems: Failure[]): Promise<void> {
  const unreported = (notes: Notes) => {
    const reported = new Set(notes.reported);
    return problems.filter(({ message }) => !reported.has(checksumOf(message)));
  };
  if (!problems.length || !unreported(window.last.notes).length) return;
  const fresh = await window.update(({ notes }) => {
    const fresh = unreported(notes);
    notes.reported = [...notes.reported ?? [], ...fresh.map(({ message }) => checksumOf(message))]
      .slice(-MAX_REPORTED);
    return fresh;
  });
  fresh.slice(0, MAX_LOGGED).forEach((problem) => onProblem(problem));
  const rest = fresh.length - MAX_LOGGED;
  if (rest <= 0) return;
  onProblem(new Failure("bad_rule", `Skipped ${rest} more rules`, { fix: "See `cleat rules`" }));
}

/** The rules that apply, or none if the window has them all, and what could not be read. */
async function search(
  { stateDir, event: { agent, major }, window }: HookContext,
  { project }: RuleContext,
  workingSet: WorkingSet,
  byUser: string[],
  isWhole: (rule: Rule) => boolean,
): Promise<{ applying: RuleDecision[]; problems: Failure[] }> {
  const files = new RuleFiles(RULE_FORMATS, stateDir);
  const rules = rulesAbove(files, workingSet);
  const problems = rules.flatMap(({ path, scope }) =>
    scope.kind === "broken" ? new Failure("bad_rule", `Skipped the rule ${path}: ${scope.why}`) : []
  );
  problems.push(...workingSet.touches.flatMap(({ root, path }) => tooDeep(root, path) ?? []));
  const isNew = (rule: Rule) => {
    const shown = window.last.ledger.get(RULE_PREFIX + rule.path)?.digest;
    return shown !== rule.fingerprint && shown !== withheldDigest(rule) &&
      applies(files, rule, workingSet);
  };
  if (!rules.some(isNew)) return { applying: [], problems };

  const [field, texts] = settingsOf(agent, files, project.start);
  const byProject = texts.length
    ? (await import("../rules/settings.ts")).namesAt(field, texts)
    : [];
  const agentLoads = agentLoadsOf(agent, project.start, byProject, byUser, major);
  const decisions = decide(files, agentLoads, workingSet, isWhole);
  return { applying: decisions.filter(({ verdict }) => verdict.kind !== "idle"), problems };
}

/** Once a subagent has ended, what this turn has sent is due again: twice is better than never. */
async function settleUnsure({ event, window }: HookContext, subagentTool?: string): Promise<void> {
  const hasEnded = !!subagentTool && event.tool?.name === subagentTool;
  if (!window.last.notes.unsure || !(hasEnded || event.kind === "prompt")) return;
  await window.update(({ window: ledger, notes }) => {
    for (const id of hasEnded ? notes.unsure ?? [] : []) ledger.loaded.delete(id);
    notes.unsure = undefined;
  });
}

export function rulesSource(ruleContext: RuleContext, byUser: string[]): MessageSource {
  const { project, here } = ruleContext;
  return async (context, channel) => {
    await settleUnsure(context, ownRulesOf(context.event.agent).subagentTool);
    const earlier = context.window.last.notes.waiting ?? [];
    const touches = earlier.flatMap(({ path, access }) => {
      const place = project.projectPathOf(path);
      return place ? { ...place, access: access as Access } : [];
    }).concat(ruleContext.touches);
    const isWhole = (rule: Rule) => fits(wholeText(rule, here), channel);
    const { applying, problems } = await search(
      context,
      ruleContext,
      { here, touches },
      byUser,
      isWhole,
    )
      .catch((error) => ({ applying: [], problems: [asFailure(error)] }));
    await logOnce(context, problems);
    const messages = messagesFor(context, channel, applying, { here, touches });
    if (!earlier.length) return messages;
    // The files leave the waiting list in the update that sends their rules, so a kill loses none.
    const stopWaiting = ({ notes }: Ledgers) => {
      setWaiting(notes, touches, [], context.onProblem);
      return false;
    };
    return [{ name: "rules", text: "", claim: stopWaiting }, ...messages];
  };
}
