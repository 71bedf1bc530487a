// A worker of a fleet. Run it in a clone as `deno run -A worker.ts TICKET GENERATION STEPS COMMAND...`.
import { CleatError, Identity, Workspaces } from "@cleat/cleat";

async function retry<T>(call: () => Promise<T>): Promise<T> {
  for (const seconds of [1, 2, 4, 8, 16]) {
    try {
      return await call();
    } catch (error) {
      if (!(error instanceof CleatError && error.retryable)) throw error;
      await new Promise((done) => setTimeout(done, seconds * 1000));
    }
  }
  return await call();
}

const [ticket, generation, steps, command, ...args] = Deno.args;
const workspaces = await Workspaces.open();
const job = Identity.fromExternal("cleat", workspaces.repo, "job", ticket, generation);
const { path } = await retry(() => workspaces.ensure(job, { remote: "origin" }));

let isDone = false;
for (let step = 0; !isDone && step < Number(steps); step++) {
  isDone = (await new Deno.Command(command, { args, cwd: path }).spawn().status).success;
  await retry(() => workspaces.checkpoint(job));
}

await retry(() => workspaces.remove(job));
Deno.exit(isDone ? 0 : 1);
