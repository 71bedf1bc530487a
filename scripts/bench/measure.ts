import { exec, start } from "../lib/task.ts";

/** One cold process to time. */
export interface Case {
  name: string;
  /** Called before each run, untimed. It returns the command and what goes to its stdin. */
  next(round: number): Run | Promise<Run>;
}

export interface Run {
  command: string[];
  input?: unknown;
  options: Deno.CommandOptions;
}

export interface Timing {
  name: string;
  median: number;
  p95: number;
}

const WARM_UP_ROUNDS = 3;

async function time({ command, input, options }: Run): Promise<number> {
  const bytes = new TextEncoder().encode(input ? `${JSON.stringify(input)}\n` : "");
  const began = performance.now();
  const child = start(command, { ...options, stdin: "piped", stdout: "null", stderr: "piped" });
  const stdin = child.stdin.getWriter();
  stdin.write(bytes).then(() => stdin.close()).catch(() => {});
  const { success } = await child.status;
  const elapsed = performance.now() - began;
  const stderr = await new Response(child.stderr).text();
  if (!success) throw new Error(`${command.join(" ")} failed: ${stderr}`);
  return elapsed;
}

/** Runs every case once in each round, in a new order, so that drift falls on all of them alike. */
export async function interleave(cases: Case[], rounds: number): Promise<Timing[]> {
  const samples = new Map<Case, number[]>(cases.map((each) => [each, []]));
  for (let round = 0; round < WARM_UP_ROUNDS + rounds; round++) {
    const order = cases.map((each) => ({ each, key: Math.random() })).sort((a, b) => a.key - b.key);
    for (const { each } of order) {
      const elapsed = await time(await each.next(round));
      if (round >= WARM_UP_ROUNDS) samples.get(each)!.push(elapsed);
    }
  }
  return [...samples].map(([{ name }, times]) => {
    const at = (share: number) =>
      times.toSorted((a, b) => a - b)[Math.ceil(times.length * share) - 1];
    return { name, median: at(0.5), p95: at(0.95) };
  });
}

/** Prints a table of ratios to the first timing's median. */
export function report(timings: Timing[]): void {
  const base = timings[0].median;
  const row = (name: string, ...cells: string[]) =>
    console.log(name.padEnd(52) + cells.map((cell) => cell.padStart(11)).join(""));
  row("", "median ms", "ratio", "p95 ratio");
  for (const { name, median, p95 } of timings) {
    row(name, median.toFixed(1), (median / base).toFixed(2), (p95 / base).toFixed(2));
  }
  console.log();
}

/** Runs a case's process outside the measurement, under `prefix` if given, and returns its stderr. */
export async function execRun(
  { command, input, options }: Run,
  prefix: string[] = [],
): Promise<string> {
  return (await exec([...prefix, ...command], { ...options, input: JSON.stringify(input) })).stderr;
}
