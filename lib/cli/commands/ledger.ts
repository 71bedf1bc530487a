import { printable } from "../../system/text.ts";
import { DEFAULT_HIGH } from "../../ledger/keys.ts";
import { type LedgerRow, WindowLedgers } from "../../ledger/window_ledgers.ts";
import { command, group, number, required, text } from "../command.ts";
import type { Context } from "../context.ts";
import { agentFlag, sessionFlag } from "../parameters.ts";
import { table } from "../table.ts";

interface Flags {
  agent: string;
  providerSession: string;
  subagent?: string;
}

const flags = {
  agent: required(agentFlag),
  providerSession: required(sessionFlag),
  subagent: text("ID", "One subagent's window"),
};
const idArg = required(text("id", "A skill, or a key of `once`"));
const WHICH = "--agent claude --provider-session 8d35b725";

function share(placeholder: string, brief: string): ReturnType<typeof number> {
  return number(placeholder, brief, (n) => n >= 0 && n <= 1, "a number from 0 to 1");
}

function ledgersOf(context: Context, given: Flags): WindowLedgers {
  return new WindowLedgers(context.enter("ledger"), given, context.warn);
}

function render(rows: LedgerRow[]): string[] {
  if (!rows.length) return ["Nothing has been shown or used in this context window."];
  return [
    ...table<LedgerRow>([
      { title: "ID", value: (row) => row.id, cut: "end" },
      { title: "STATUS", value: (row) => row.source === "model" ? "used" : "shown" },
      { title: "CONFIDENCE", value: (row) => row.confidence ? String(row.confidence) : null },
      { title: "PER", value: (row) => row.per },
    ], rows),
    ...rows.filter((row) => row.missedAt).map(({ id, missedAt }) =>
      printable(`Nobody offered ${id}. The model loaded it at: ${missedAt}`)
    ),
  ];
}

const show = command<Flags>({
  brief: "Tell what a context window was shown, and what it used",
  details:
    "With CLEAT_KEEP_LAST_PROMPT=1 in the agent's environment, it also tells the prompt at which the model loaded a skill that nobody offered.",
  examples: [`cleat ledger show ${WHICH}`],
  flags,
  run(context, given) {
    const { rows, lastPrompt, recentPrompts, updated } = ledgersOf(context, given).read();
    context.result({
      loaded: rows.map(({ id, source, confidence, per, missedAt = null }) => ({
        id,
        source,
        confidence,
        per,
        missedAt,
      })),
      lastPrompt: lastPrompt || null,
      recentPrompts,
      updated: updated ? new Date(updated * 1000).toISOString() : null,
    }, () => render(rows));
  },
});

const claim = command<Flags & { confidence?: number; high?: number }, [string]>({
  brief: "Mark an id as shown, and print `first` if it was due",
  examples: [`cleat ledger claim pdf --confidence 0.6 ${WHICH}`],
  args: [idArg],
  flags: {
    ...flags,
    confidence: share("C", "How sure the recommender is (default 1)"),
    high: share("C", `The confidence that earns a second showing (default ${DEFAULT_HIGH})`),
  },
  async run(context, { confidence = 1, high = DEFAULT_HIGH, ...given }, id) {
    const claimed = await ledgersOf(context, given).claim(id, confidence, high);
    context.result({ claimed }, () => claimed ? ["first"] : []);
  },
});

const used = command<Flags, [string]>({
  brief: "Mark a skill as loaded, so that it is not offered",
  examples: [`cleat ledger used pdf ${WHICH}`],
  args: [idArg],
  flags,
  async run(context, given, id) {
    await ledgersOf(context, given).markUsed(id);
    context.result({ used: true }, () => []);
  },
});

const clear = command<Flags>({
  brief: "Forget everything, so that it is all said again",
  details: "Without --subagent, this covers the keys of `once --per conversation` too.",
  examples: [`cleat ledger clear ${WHICH}`],
  flags,
  async run(context, given) {
    await ledgersOf(context, given).clear();
    context.result({ cleared: true }, () => []);
  },
});

export const ledger = group({
  brief: "See or change the record of what a model has been told",
  sections: { COMMANDS: { show, claim, used, clear } },
  examples: [`cleat ledger show ${WHICH}`],
});
