// What an adapter tells the reader of rules: its client's own format, and what that client loads.

/** How patterns are matched. One without a slash always matches at any depth. */
export interface GlobStyle {
  /** A pattern that matches a folder covers all below it, whatever the case, as in `.gitignore`. */
  likeGitignore: boolean;
  /** A pattern that starts with `!` takes back what earlier ones cover. */
  negates: boolean;
  /** The prefixes that tie a pattern to the rule's own folder. With another it matches nothing. */
  anchors: ("/" | "./")[];
  /** The patterns of a rule in a subfolder are taken from the project's root. */
  fromRoot?: boolean;
}

/** A folder of rule files. Their patterns are relative to the folder that holds it. */
export interface RuleFormat {
  folder: string;
  suffix: string;
  /** The header's field for patterns. */
  field: string;
  /** The field that turns a rule always on. Where there is one, a rule with no patterns is off. */
  alwaysField?: string;
  /** Patterns that mean always on. */
  catchAll: string[];
  /** A field, and the words in it that keep a rule from coding agents. */
  optOut?: [field: string, ...words: string[]];
  likeGitignore: boolean;
}

/** How a tool call came to a file. `print` is a shell command that the client takes for a read. */
export type Access = "read" | "edit" | "print" | "shell";

/**
 * Files that a client loads itself. At its start it loads those without patterns, in each folder
 * from the project's root down to where it was started.
 */
export interface Load {
  /** A format's folder, or a file's path within any folder. */
  source: string;
  /** What makes it load the others: those with patterns, and those in folders further down. */
  on: Access[];
  /** It does so in the whole checkout, and not only below where it was started. */
  anywhere?: boolean;
  /** It does not enter a subfolder that is a link. */
  skipsLinks?: boolean;
  /** It follows no link among its rules, and no import, out of the folder where it was started. */
  staysInStart?: boolean;
  /** How it matches their patterns. */
  style?: GlobStyle;
  /** Files that take its place in the same folder. */
  hiddenBy?: string[];
  /** Files that, in a folder which it reads at its start, turn it off everywhere. */
  turnedOffBy?: string[];
  /** It follows `@path` in the text. */
  imports?: boolean;
}

export interface OwnRules {
  format?: RuleFormat;
  /** `named` is what its settings name, and `major` its version, where that is known. */
  loads(named: string[], major?: number): Load[];
  /** Patterns, from the project's root, of files that those settings make it load at its start. */
  preloads?(named: string[]): string[];
  /** The shell commands that count as `print`. */
  prints?: RegExp;
  /** It was started in its events' `cwd`, which may lie below what it calls the project. */
  startsInCwd?: boolean;
  /** A resume drops what it has loaded for a file. */
  forgetsOnResume?: boolean;
  /** The tool that runs a subagent, where that one's events look like the main agent's. */
  subagentTool?: string;
  settings?: {
    /** Relative to the folder that it was started in, or to the project's root. */
    projectFiles: string[];
    /** Relative to its config folder. */
    userFiles: string[];
    /** Where in such a file the names stand. */
    field: string[];
    /** The project's names replace the user's. */
    overrides?: boolean;
  };
}

/** The one rule file that is no client's own. It covers its folder and all below. */
export const FOLDER_RULE = "AGENTS.md";

/** Some client's own instructions. They stand in for those of an agent that finds none. */
export const STAND_INS = [
  "CLAUDE.md",
  "GEMINI.md",
  ".cursorrules",
  ".github/copilot-instructions.md",
];
