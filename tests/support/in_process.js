// Runs cleat's code in the test's own process, as if it had a process of its own.
//
// `deno test --parallel` runs each file in a thread. The threads share the real environment and
// directory, so neither may be changed, but each has its own `Deno` object. This module wraps the
// parts of that object which describe a process. Inside a call they answer for the call, which
// AsyncLocalStorage follows across every `await`. Outside a call they are Deno's own.
import { AsyncLocalStorage } from "node:async_hooks";
import { Buffer } from "node:buffer";
import { format } from "node:util";
import { isAbsolute, isInside } from "../../lib/system/path.ts";

/** Holds `env` and `cwd`. */
const places = new AsyncLocalStorage();
/** Holds a command's streams and rights. A call of the library has none of its own. */
const commands = new AsyncLocalStorage();

function wrap(storage, object, name, inside) {
  const real = object[name].bind(object);
  object[name] = (...args) => {
    const call = storage.getStore();
    return call ? inside(call, args, real) : real(...args);
  };
}

wrap(places, Deno.env, "get", ({ env }, [name]) => env[name]);
wrap(places, Deno.env, "has", ({ env }, [name]) => name in env);
wrap(places, Deno.env, "set", ({ env }, [name, value]) => void (env[name] = value));
wrap(places, Deno.env, "delete", ({ env }, [name]) => void delete env[name]);
wrap(places, Deno.env, "toObject", ({ env }) => ({ ...env }));
wrap(places, Deno, "cwd", ({ cwd }) => Deno.realPathSync(cwd));

const from = (cwd, path) =>
  typeof path === "string" && path && !isAbsolute(path) ? `${cwd}/${path}` : path;

// A relative path would lead into this checkout.
const TAKES_ONE_PATH =
  /^(open|create|l?stat|mkdir|remove|chmod|chown|utime|truncate|realPath|read(Dir|Link)|(read|write)(Text)?File)(Sync)?$/;
const TAKES_TWO_PATHS = /^(rename|link|copyFile)(Sync)?$/;
for (const name of Object.keys(Deno)) {
  const count = TAKES_ONE_PATH.test(name) ? 1 : TAKES_TWO_PATHS.test(name) ? 2 : 0;
  if (!count) continue;
  wrap(
    places,
    Deno,
    name,
    ({ cwd }, args, real) => real(...args.map((arg, i) => i < count ? from(cwd, arg) : arg)),
  );
}

/** cleat catches many errors, so the refusal is also kept, and thrown again when the command ends. */
function refuse(command, what) {
  throw command.refusal ??= new Error(
    `The command ${what}, which needs a process. Begin the test with box.useProcesses()`,
  );
}

const { Command, kill } = Deno;
// Deno loads these two on first use, through getters that cannot be assigned to.
for (const [name, value] of Object.entries({ Command, kill })) {
  Object.defineProperty(Deno, name, { value, writable: true });
}

Deno.Command = class extends Command {
  #options;

  constructor(program, options = {}) {
    const place = places.getStore();
    super(program, {
      ...options,
      ...place && {
        cwd: from(place.cwd, options.cwd ?? "."),
        env: { ...!options.clearEnv && place.env, ...options.env },
        clearEnv: true,
      },
    });
    this.#options = options;
  }

  spawn() {
    const command = commands.getStore();
    const streams = ["stdin", "stdout", "stderr"].map((name) => this.#options[name] ?? "inherit");
    if (command && streams.includes("inherit")) refuse(command, "shares a stream with a program");
    return super.spawn();
  }
};

for (const name of ["kill", "addSignalListener", "exit", "chdir"]) {
  wrap(commands, Deno, name, (command) => refuse(command, `calls Deno.${name}`));
}

// cleat writes its own path into hook lines. A command takes itself for a binary at `program`.
const { build } = Deno;
const asBinary = { ...build, standalone: true };
Object.defineProperty(Deno, "build", { get: () => commands.getStore() ? asBinary : build });
wrap(commands, Deno, "execPath", ({ program }) => program);

for (const name of ["stdin", "stdout", "stderr"]) {
  wrap(commands, Deno[name], "isTerminal", () => false);
}
for (const name of ["stdout", "stderr"]) {
  wrap(commands, Deno[name], "writeSync", (command, [bytes]) => {
    command[name].push(bytes.slice());
    return bytes.length;
  });
}
for (const [method, name] of [["log", "stdout"], ["warn", "stderr"], ["error", "stderr"]]) {
  wrap(commands, console, method, (command, args) => {
    command[name].push(Buffer.from(`${format(...args)}\n`));
  });
}

function readInput(command, [buffer]) {
  const count = command.stdin.copy(buffer);
  command.stdin = command.stdin.subarray(count);
  return count || null;
}
wrap(commands, Deno.stdin, "readSync", readInput);
wrap(commands, Deno.stdin, "read", (...call) => Promise.resolve(readInput(...call)));

// A right that was really given up would be lost to the later tests too. So narrowing forbids
// nothing here. It is only noted, since cleat asks for some rights and does less without them.
wrap(commands, Deno.permissions, "requestSync", ({ kept }, [right]) => {
  kept.push(right);
  return { state: "granted" };
});
wrap(commands, Deno.permissions, "revokeSync", ({ revoked }, [{ name }]) => {
  revoked.add(name);
  return { state: "prompt" };
});
wrap(commands, Deno.permissions, "querySync", ({ kept, revoked }, [{ name, path }]) => {
  const isKept = kept.some((right) => right.name === name && path && isInside(path, right.path));
  return { state: isKept || !revoked.has(name) ? "granted" : "prompt" };
});

let emptyModules = 0;

/** Runs `work`, and the programs that it starts, with only this environment and in this directory. */
export async function within({ env, cwd }, work) {
  try {
    return await places.run({ env: { __proto__: null, ...env }, cwd }, work);
  } finally {
    // Deno 2.9 stays in the context of the last `import()` that loaded a module, and would start
    // the next test inside this call. Loading an empty module from out here brings it back.
    await import(`data:text/javascript,${++emptyModules}`);
  }
}

/** Like `exec` for one cleat command. Only one may run at a time, since they share lib's modules. */
export async function runInProcess([program, ...args], { env, cwd, input = "" }) {
  const { main } = await import("../../lib/cli/main.ts");
  const { reportSetAsideTo } = await import("../../lib/state/record.ts");
  const { stackTraceLimit } = Error;
  const stdin = Buffer.from(input);
  const command = { program, stdin, stdout: [], stderr: [], kept: [], revoked: new Set() };
  try {
    const code = await within({ env, cwd }, () => commands.run(command, main, args));
    if (command.refusal) throw command.refusal;
    const text = (chunks) => Buffer.concat(chunks).toString();
    return { code, stdout: text(command.stdout), stderr: text(command.stderr) };
  } finally {
    // A command sets these two for the rest of its process.
    Error.stackTraceLimit = stackTraceLimit;
    reportSetAsideTo(undefined);
  }
}
