/** What stands for a flag's value, or `""` for a switch, and what the help says. */
type Flags = Record<string, [placeholder: string, brief: string]>;

const EVENT: Flags = {
  event: ["NAME", "The event, where the hook's input does not name it"],
  "provider-session": ["ID", "Use this id. With no input, the event is a start"],
  pid: ["PID", "The agent's process, so that cleat sees when it dies"],
  "state-dir": ["DIR", "Where cleat keeps its state"],
};

const WRAPPER: Flags = {
  agent: ["A", "Who is calling, where the hook's input does not show it"],
  timeout: ["SECONDS", "How long CMD may take (default 10)"],
  ...EVENT,
};

/** The flags of each hook command, for its parser, its help and `doctor`. */
export const HOOK_FLAGS: Record<string, Flags> = {
  hook: {
    collisions: ["", "Tell the agent when another has just edited the same file"],
    rules: ["", "Send the project's rules. The hook then reads the project too"],
    messages: ["", "Pass on what `cleat tell` sends"],
    loads: ["F,...", "With --rules: what your own settings make the agent load"],
    ...EVENT,
  },
  once: {
    text: ["T", "The text"],
    file: ["F", "A file with the text, relative to the project's root"],
    check: ["", "Print `first` if the key was new, and mark it as said"],
    per: ["window|conversation", "With conversation, it is never said again"],
    ...WRAPPER,
  },
  offer: { high: ["C", "The confidence that earns a second showing (default 0.8)"], ...WRAPPER },
};
