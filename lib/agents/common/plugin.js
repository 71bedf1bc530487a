// How the plugins of opencode and pi run cleat, and the user's own commands.
import { spawn } from "node:child_process";
import { closeSync, openSync, readFileSync } from "node:fs";
import { platform } from "node:process";

export const LIMIT_MS = 10_000;
// A command at the end of a turn may run the project's tests.
const STOP_LIMIT_MS = 600_000;

// Resolves to the program's stdout, or to "" if it fails. Status 2 is a denial, as on other agents.
export function run(program, args, options, event) {
  return new Promise((done) => {
    const child = spawn(program, args, options);
    let [output, reason] = ["", ""];
    child.stdout.setEncoding("utf8").on("data", (chunk) => output += chunk);
    child.stderr.setEncoding("utf8").on("data", (chunk) => reason = (reason + chunk).slice(-8000));
    const finish = (code) => {
      clearTimeout(timer);
      child.stdout.destroy();
      child.stderr.destroy();
      const deny = reason.trim() || "A hook has denied this call.";
      done(code === 0 ? output : code === 2 ? JSON.stringify({ deny }) : "");
    };
    let timer = setTimeout(() => {
      child.kill();
      finish();
    }, options.limit);
    child.on("error", () => finish()).on("close", finish).on("exit", (code) => {
      // What it has left running may hold the pipes.
      clearTimeout(timer);
      timer = setTimeout(finish, 500, code);
    });
    child.stdin.on("error", () => {}).end(JSON.stringify(event));
  }).catch(() => "");
}

export function callCleat(command, event) {
  // On Windows only a shell finds and runs cleat.cmd. Called by a bare name in quotes, a batch file
  // would not know its own folder.
  const shell = platform === "win32" && !command[0].endsWith(".exe");
  const line = command.map((word) => /\W/.test(word) ? `"${word}"` : word).join(" ");
  const [program, ...args] = shell ? [line] : command;
  // cleat's own hook has no use for a tool's result, which may be large.
  const tool = event.tool && { ...event.tool, result: undefined };
  return run(program, args, { shell, limit: LIMIT_MS }, { ...event, tool });
}

// Runs the user's commands for the event called `name`, and resolves to their stdouts.
export function runLines(lines, name, cwd, event) {
  const options = { shell: true, cwd, limit: name === "stop" ? STOP_LIMIT_MS : 3 * LIMIT_MS };
  return Promise.all([...new Set(lines)].map((line) => run(line, [], options, event)));
}

// Strings come first, so that nothing inside one is taken for a comment or a comma.
const COMMENTS = /("(?:[^"\\]|\\.)*")|\/\/[^\r\n]*|\/\*[^]*?\*\/|\ufeff/g;
const LAST_COMMAS = /("(?:[^"\\]|\\.)*")|,(?=\s*[\]}])/g;

// Takes all that `cleat install` takes. A broken file turns its hooks off, so `warn` hears of it.
export function commandsIn(file, name, warn) {
  try {
    const json = readFileSync(file, "utf8").replace(COMMENTS, "$1 ").replace(LAST_COMMAS, "$1");
    return [JSON.parse(json.trim() || "{}")[name] ?? []].flat();
  } catch (error) {
    if (error.code !== "ENOENT" && error.code !== "ENOTDIR") {
      warn(`cleat: no hook in ${file} runs until you mend the file: ${error.message}`);
    }
    return [];
  }
}

export function parsed(read) {
  try {
    return JSON.parse(read()) ?? {};
  } catch {
    return {};
  }
}

export function succeeds(action) {
  try {
    action();
    return true;
  } catch {
    return false;
  }
}

export const hasTerminal = () => succeeds(() => closeSync(openSync("/dev/tty", "r")));
