// Which files a shell command prints. It knows the plain cases, and is no shell.
import { commandsIn, shellOf, type SimpleCommand } from "../../system/shell.ts";

const MAX_COMMAND_LENGTH = 64 * 1024;

/** For each program that prints its operands, the options that take the next word as their value. */
const READERS: Record<string, string[]> = {
  cat: [],
  less: [],
  more: [],
  type: [],
  head: ["-n", "-c"],
  tail: ["-n", "-c"],
  nl: ["-b", "-w", "-s", "-v", "-n"],
  bat: ["-r", "-l", "--line-range", "--language"],
  sed: ["-e", "-f"],
  awk: ["-F", "-v", "-f"],
  gc: ["-totalcount", "-tail", "-head", "-encoding"],
  "get-content": ["-totalcount", "-tail", "-head", "-encoding"],
};

/** The command without the text of its here-documents, which is data. */
function withoutDocuments(command: string): string {
  if (!command.includes("<<")) return command;
  let end: string | undefined;
  return command.split("\n").filter((line) => {
    if (end === undefined) {
      end = line.match(/(?<!<)<<-? *['"]?(\w+)/)?.[1];
      return true;
    }
    if (line.trim() === end) end = undefined;
    return false;
  }).join("\n");
}

function operandsOf(program: string, { words, redirections }: SimpleCommand): string[] {
  const args = words.slice(1);
  // The output goes to a file, or the file is edited in place: the model sees nothing of it.
  if (redirections.some(({ operator }) => /^[1&]?>/.test(operator))) return [];
  if (args.some((arg) => /^(-[nEr]*i|--in-place)/.test(arg))) return [];
  const takesValue = (arg = "") =>
    READERS[program].some((option) => option === arg || option === arg.toLowerCase());
  const operands = args.filter((arg, i) => !/^[-+]/.test(arg) && !takesValue(args[i - 1]));
  const hasScript = /^(sed|awk)$/.test(program) && !args.some((arg) => /^-[ef]$/.test(arg));
  const inputs = redirections.filter(({ operator }) => operator === "<");
  return [...operands.slice(hasScript ? 1 : 0), ...inputs.map(({ target }) => target)];
}

/** The files that a command prints, each with the `cd`s before it. Nothing in them is expanded. */
export function filesPrintedBy(command: string, dirs: string[] = []): string[][] {
  if (command.length > MAX_COMMAND_LENGTH) return [];
  const found: string[][] = [];
  for (const step of commandsIn(withoutDocuments(command), shellOf())) {
    const [first, ...args] = step.words;
    const program = first.slice(first.lastIndexOf("/") + 1).toLowerCase();
    // A longer trail is cut, or each file would be resolved through thousands of folders.
    if (program === "cd" && args[0]) dirs = dirs.length < 16 ? [...dirs, args[0]] : ["$PWD"];
    else if (/^(ba|z)?sh$/.test(program)) found.push(...filesPrintedBy(args.at(-1) ?? "", dirs));
    else if (Object.hasOwn(READERS, program)) {
      found.push(...operandsOf(program, step).map((file) => [...dirs, file]));
    }
  }
  return found;
}
