import { readConversations } from "../../conversations/conversations.ts";
import { isOnlyLaunched } from "../../conversations/episodes/episode.ts";
import {
  adoptNames,
  bindName,
  type BindRequest,
  forgetName,
  listNames,
} from "../../conversations/names/bind.ts";
import {
  namePath,
  type NameRecord,
  publicName,
  readName,
} from "../../conversations/names/records.ts";
import { projectOf } from "../../git/checkout.ts";
import { followProject, movedDirectory } from "../../jobs/project.ts";
import { expiriesOf, type Expiry, expiryWarnings } from "../../search/retention.ts";
import { Failure, quoted, usage } from "../../system/error.ts";
import { printable } from "../../system/text.ts";
import { command, forScripts, group, required, text } from "../command.ts";
import type { Context } from "../context.ts";
import { agentFlag, episodeArg, nameArg, sessionFlag } from "../parameters.ts";
import { fieldLines, table } from "../table.ts";
import { age, duration, tilde } from "../words.ts";

interface Flags {
  project?: string;
}

interface BindFlags extends Flags {
  agent?: string;
  providerSession?: string;
  episode?: string;
}

const flags = {
  project: forScripts(text("DIR", "For `name`: the project, if it is not the one that you are in")),
};

async function enter(
  context: Context,
  given: Flags,
  willBind = false,
): Promise<{ stateDir: string; project: string }> {
  const stateDir = context.enter("episodes");
  const { path } = await followProject(stateDir, given.project ?? ".", context.note, willBind);
  return { stateDir, project: path };
}

async function meantConversation(
  context: Context,
  stateDir: string,
  { agent, providerSession, episode }: BindFlags,
): Promise<Omit<BindRequest, "project" | "name">> {
  if (episode === undefined && agent && providerSession !== undefined) {
    return { agent, token: providerSession };
  }
  if (episode === undefined || agent || providerSession !== undefined) {
    throw usage("Give either --episode, or --agent and --provider-session");
  }
  const found = await readConversations(stateDir, context.warn).find(episode);
  if (isOnlyLaunched(found)) {
    throw new Failure("busy", `${found.agent} is still starting, and has no conversation to name`, {
      fix: "Give it a prompt first",
      retryable: true,
    });
  }
  return { agent: found.agent, token: found.providerSession ?? "", cwd: found.launchDir };
}

const bind = command<BindFlags, [string]>({
  brief: "Name a conversation that you started without cleat",
  usage: ["<name> --episode ID", "<name> --agent A --provider-session ID"],
  examples: [
    "cleat name bind fix-auth --episode 7vnq0",
    "cleat name bind fix-auth --agent claude --provider-session 8d35b725",
  ],
  args: [required(nameArg)],
  flags: {
    agent: agentFlag,
    providerSession: sessionFlag,
    episode: {
      ...episodeArg,
      placeholder: "ID",
      brief: "The conversation's ID in `cleat ls`, `log` or `find`",
    },
    ...flags,
  },
  async run(context, given, name) {
    const { stateDir, project } = await enter(context, given, true);
    const record = (await bindName(stateDir, {
      ...await meantConversation(context, stateDir, given),
      project,
      name,
    }))!;
    context.result(
      publicName(record),
      () => [printable(`${name} is now ${record.agent}'s ${record.token}`)],
    );
  },
});

const get = command<Flags, [string]>({
  brief: "Show what a name stands for",
  examples: ["cleat name get fix-auth --json"],
  args: [required(nameArg)],
  flags,
  async run(context, given, name) {
    const { stateDir, project } = await enter(context, given);
    const record = readName(namePath(stateDir, { project, name }));
    if (!record && !context.flags.json) {
      context.note(`There is no name ${quoted(name)} in ${tilde(project)}`);
    }
    context.result(
      record ? publicName(record) : null,
      () =>
        record
          ? fieldLines({ ...publicName(record), cwd: record.cwd, args: record.args.join(" ") })
          : [],
    );
  },
});

function timeLeft(expiry: Expiry | undefined): string | undefined {
  if (!expiry || expiry.isGone) return expiry && "gone";
  return expiry.at > Date.now() ? `in ${duration(expiry.at - Date.now())}` : "now";
}

const list = command<Flags & { lossy: boolean }>({
  brief: "List the project's names",
  examples: ["cleat name list"],
  flags: {
    lossy: forScripts({ brief: "For `name list --json`: skip the names that cannot be read" }),
    ...flags,
  },
  async run(context, given) {
    const { stateDir, project } = await enter(context, given);
    const names = listNames(stateDir, project, (problem) => {
      // A script would take the shorter list for the whole one.
      if (context.flags.json && !given.lossy) throw problem;
      context.warn(problem);
    });
    const expiries = await expiriesOf(stateDir, names);
    const expiryOf = new Map(expiries.map((each) => [each.record, each]));
    const rows = names.map((record) => {
      const { at, isGone = false } = expiryOf.get(record) ?? {};
      return {
        ...publicName(record),
        expiresAt: isGone ? null : new Date(at ?? NaN).toJSON(),
        isGone,
      };
    });
    context.result(rows, () =>
      names.length
        ? table<NameRecord>([
          { title: "NAME", value: (n) => n.name, cut: "end" },
          { title: "AGENT", value: (n) => n.agent },
          { title: "DIRECTORY", value: (n) => n.cwd && tilde(n.cwd), cut: "start" },
          { title: "AGE", value: (n) => age(n.updated) },
          ...expiries.length
            ? [{ title: "EXPIRES", value: (n: NameRecord) => timeLeft(expiryOf.get(n)) }]
            : [],
          { title: "SESSION", value: (n) => n.token, colour: () => "dim", optional: true },
        ], names)
        : ["This project has no names. `cleat open <name>` makes one."]);
    for (const { message, fix } of expiryWarnings(expiries)) context.note(`${message}. ${fix}`);
  },
});

const forget = command<Flags, [string]>({
  brief: "Drop a name, and leave the conversation with its agent",
  examples: ["cleat name forget fix-auth"],
  args: [required(nameArg)],
  flags,
  async run(context, given, name) {
    const { stateDir, project } = await enter(context, given);
    const forgotten = await forgetName(stateDir, { project, name });
    context.result(
      { forgotten },
      () => [printable(forgotten ? `Forgot ${name}` : `There was no name ${name}`)],
    );
  },
});

const adopt = command<Flags, [string]>({
  brief: "Bring the names along after a project has moved",
  details: "If this project already has one of the names, that name is skipped.",
  examples: ["cleat name adopt ~/old/app"],
  args: [required(text("old-dir", "Where the project was"))],
  flags,
  async run(context, given, old) {
    const [stateDir, project] = [context.enter("episodes"), projectOf(given.project ?? ".")];
    const { adopted, skipped } = await adoptNames(
      stateDir,
      old,
      project,
      movedDirectory,
      context.warn,
    );
    const lines = [
      ...adopted.map((name) => `Adopted ${name}`),
      ...skipped.map((name) => `Skipped ${name}, which this project has already`),
    ];
    context.result(
      { adopted, skipped },
      () => (lines.length ? lines : [`${old} has no names to adopt`]).map(printable),
    );
  },
});

export const name = group({
  brief: "List, give and drop the names of conversations",
  sections: { COMMANDS: { list, get, bind, forget, adopt } },
  examples: ["cleat name list"],
});
