import { type Application, type Command, proposeCompletions } from "@stricli/core";
import { printable } from "../../base/text.ts";
import { choice, command, required } from "../command.ts";
import type { Context } from "../context.ts";

// Each script asks cleat itself, and takes every line of the answer as plain text.
const SCRIPTS = {
  bash: String.raw`_cleat() {
  local word
  COMPREPLY=()
  while IFS= read -r word; do
    COMPREPLY+=("$(printf %q "$word")")
  done < <(cleat completions bash -- "@{COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _cleat cleat`,
  zsh: String.raw`#compdef cleat
_cleat() {
  local -a found
  found=(@{(f)"$(cleat completions zsh -- "@{(@Q)words[2,CURRENT]}" 2>/dev/null)"})
  compadd -a found || _files
}
if [ "$funcstack[1]" = _cleat ]; then _cleat; else
  (( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i }
  compdef _cleat cleat
fi`,
  fish: String.raw`function __cleat_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    cleat completions fish -- $words[2..] "$current" 2>/dev/null
end
complete -c cleat -f -a '(__cleat_complete)'`,
};

/**
 * Makes two words of `--flag=value`. Bash has made three, and replaces only the value. The other
 * shells replace the whole word, so a proposal needs the `prefix` again.
 */
function withValuesApart(given: string[]): { words: string[]; prefix: string } {
  const words = given.flatMap((word, i) =>
    word !== "=" || !given[i - 1]?.startsWith("--") ? [word] : i === given.length - 1 ? [""] : []
  );
  const [, flag, value] = words.at(-1)?.match(/^(--[\w-]+)=(.*)$/s) ?? [];
  if (!flag) return { words, prefix: "" };
  return { words: [...words.slice(0, -1), flag, value], prefix: `${flag}=` };
}

export function completions(app: () => Application<Context>): Command<Context> {
  return command<object, [keyof typeof SCRIPTS]>({
    brief: "Print the completion script for a shell",
    details: "It completes commands, flags, names, episodes and workspaces.",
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
      const { words, prefix } = withValuesApart(context.trailing);
      const proposed = (await proposeCompletions(app(), words, context)).map(({ completion }) =>
        completion
      );
      const start = words.at(-1) ?? "";
      const fits = (word: string) =>
        word.startsWith(start) && word === printable(word) &&
        word.startsWith("-") === start.startsWith("-");
      context.print(...new Set(proposed.filter(fits).map((word) => prefix + word)));
    },
  });
}
