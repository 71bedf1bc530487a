import { type Application, proposeCompletions } from "@stricli/core";
import { printable } from "../../system/text.ts";
import { choice, command, type Declared, required } from "../command.ts";
import type { Context } from "../context.ts";

// Each script asks cleat itself, and takes every line of the answer as plain text.
const SCRIPTS = {
  bash: String.raw`_cleat() {
  local word kept=@{COMP_WORDS[COMP_CWORD]}
  # Bash 3.2 does not split a word at = or :, and yet replaces only the piece after it.
  case $kept in *[!=:]*) kept=@{kept%"@{kept##*[=:]}"} ;; *) kept= ;; esac
  COMPREPLY=()
  while IFS= read -r word; do
    word=@{word#"$kept"}
    COMPREPLY+=("$(printf %q "$word")")
  done < <(cleat completions bash -- "@{COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _cleat cleat`,
  zsh: String.raw`#compdef cleat
_cleat() {
  local -a found
  found=(@{(f)"$(cleat completions zsh -- "@{(@Q)words[2,CURRENT]}" 2>/dev/null)"})
  compadd -a found || { compset -P 1 '--*='; _files }
}
if [ "$funcstack[1]" = _cleat ]; then _cleat; else
  (( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i }
  compdef _cleat cleat
fi`,
  fish: String.raw`function __cleat_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -g __cleat_found (cleat completions fish -- $words[2..] "$current" 2>/dev/null)
    set -q __cleat_found[1]
end
complete -c cleat -n __cleat_complete -f -a '$__cleat_found'`,
};

/**
 * Bash has split words at `=` and `:`, and replaces only the last piece. Returns the words whole,
 * and how much of the last one stays.
 */
function rejoined(pieces: string[]): { words: string[]; kept: number } {
  const isBreak = (piece = "") => /^[=:]+$/.test(piece);
  const words: string[] = [];
  for (const [i, piece] of pieces.entries()) {
    const goesOn = isBreak(piece) || (isBreak(pieces[i - 1]) && /^[^-]/.test(piece));
    words.push(i && goesOn ? words.pop() + piece : piece);
  }
  const [word = "", piece = ""] = [words.at(-1), pieces.at(-1)];
  return { words, kept: word.length - (isBreak(piece) ? 0 : piece.length) };
}

/** Makes two words of a last `--flag=value`. A proposal needs the `prefix` again. */
function withValueApart(words: string[]): { words: string[]; prefix: string } {
  const [, flag, value] = words.at(-1)?.match(/^(--[\w-]+)=(.*)$/s) ?? [];
  if (!flag) return { words, prefix: "" };
  return { words: [...words.slice(0, -1), flag, value], prefix: `${flag}=` };
}

export function completions(app: () => Application<Context>): Declared {
  return command<object, [keyof typeof SCRIPTS]>({
    brief: "Print the completion script for a shell",
    details: "It completes commands, flags, jobs and branches.",
    examples: [
      'eval "$(cleat completions bash)"',
      'eval "$(cleat completions zsh)"',
      "cleat completions fish | source",
    ],
    args: [required(choice(["bash", "zsh", "fish"], "The shell"))],
    noJson: true,
    trailing: true,
    async run(context, _flags, shell) {
      if (!context.trailing) return context.print(SCRIPTS[shell].replaceAll("@{", "${"));
      const given = shell === "bash"
        ? rejoined(context.trailing)
        : { words: context.trailing, kept: 0 };
      const { words, prefix } = withValueApart(given.words);
      const proposed = (await proposeCompletions(app(), words, context)).map(({ completion }) =>
        completion
      );
      const start = words.at(-1) ?? "";
      const fits = (word: string) =>
        word.startsWith(start) && word === printable(word) &&
        word.startsWith("-") === start.startsWith("-");
      context.print(
        ...new Set(proposed.filter(fits).map((word) => (prefix + word).slice(given.kept))),
      );
    },
  });
}
