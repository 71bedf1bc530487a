import { adapters } from "../../lib/agents/all.ts";
import { readText } from "../../lib/system/files.ts";
import { findProgram } from "../../lib/system/shell.ts";
import { Sandbox } from "../../scripts/lib/sandbox.ts";
import { exec } from "../../scripts/lib/task.ts";
import { runInProcess } from "./in_process.js";
import { buildProgram, CLEAT, IS_GIVEN } from "./program.js";

/** `doctor` tries its own permissions. The others run an agent, send signals or wait for them. */
const PROCESS_COMMANDS = ["doctor", "open", "resume", "stop", "watch"];

/** After `--` comes a program that cleat may have to end. */
const needsProcess = (args) => PROCESS_COMMANDS.includes(args[0]) || args.includes("--");

/** Stands first on PATH while the program may be unbuilt, or built from older sources. */
const TRIPWIRE = '#!/bin/sh\necho "cleat $*" >> "$0.calls"; exit 1\n';

/** `doctor` asks an agent for its version, and no test may run one that the machine has. */
const MACHINES_AGENTS = adapters.map(({ launch }) => launch.program).filter((each) =>
  findProgram(each)
);

/** A sandbox that runs commands in the test's own process, until the test asks for real ones. */
export class TestSandbox extends Sandbox {
  #usesProcesses = IS_GIVEN;
  #isBusy = false;
  #tripwire = `${this.root}/bin/cleat`;

  constructor() {
    super(CLEAT);
    if (!IS_GIVEN) this.write(this.#tripwire, TRIPWIRE, 0o755);
    for (const program of MACHINES_AGENTS) {
      this.write(`${this.root}/bin/${program}`, "#!/bin/sh\nexit 1\n", 0o755);
    }
  }

  /**
   * From here on each command is a process of the installed program, which is also on PATH. That is
   * for signals, races, permissions, terminals, process lineage, and scripts that call cleat.
   */
  useProcesses() {
    this.provideProgram();
    this.#usesProcesses = true;
  }

  /** Builds the program, for a helper whose scripts call it. */
  provideProgram() {
    if (IS_GIVEN) return;
    buildProgram();
    if (readText(this.#tripwire) === TRIPWIRE) this.remove(this.#tripwire);
  }

  // A test that starts a process has asked for real ones. In the test's own process, cleat would
  // take that one for its child, and overlook it in a worktree.
  options(options) {
    this.useProcesses();
    return super.options(options);
  }

  own(child) {
    this.useProcesses();
    return super.own(child);
  }

  async run(args, given) {
    const options = this.surroundings(given);
    // Commands that overlap must really run at the same time.
    if (this.#usesProcesses || this.#isBusy || needsProcess(args)) {
      this.provideProgram();
      return await exec([this.program, ...args], options);
    }
    this.#isBusy = true;
    try {
      return await runInProcess([this.program, ...args], options);
    } finally {
      this.#isBusy = false;
    }
  }

  /** Throws if a script has called cleat before the test asked for processes. */
  checkTripwire() {
    const calls = readText(`${this.#tripwire}.calls`);
    if (calls) throw new Error(`Begin the test with box.useProcesses(). A script ran ${calls}`);
  }
}
