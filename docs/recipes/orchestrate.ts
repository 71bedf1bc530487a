// Run it in a checkout as `deno run -A orchestrate.ts AGENT CHECK... <tickets`.
import { CleatError, Jobs } from "@cleat/cleat";

const [agent, ...check] = Deno.args;
const jobs = Jobs.open({ onNote: console.error });
const tickets = (await new Response(Deno.stdin.readable).text()).matchAll(/^(\S+) +(.+)/gm);

async function finish(id: string, task: string): Promise<void> {
  let prompt = task;
  for (let attempt = 0; attempt < 3; attempt++) {
    try {
      await jobs.start(id, { agent, workspace: true, prompt, timeoutMs: 30 * 60_000 });
      await jobs.wait(id);
      const { text } = await jobs.last(id);
      await jobs.merge(id, { commit: task, squash: true, check });
      return console.log(`${id}: ${text}`);
    } catch (error) {
      if (!(error instanceof CleatError)) throw error;
      console.error(`${id}: ${error.message}`);
      const why = error.files
        ? `Your work conflicts in ${error.files.join(", ")}. Merge main, and commit the result.`
        : error.output?.slice(-4000) ?? error.message;
      prompt = `${task}\n\nThe last attempt failed. Put this right:\n${why}`;
    }
  }
  console.error(`Gave up on ${id}. Its workspace stays.`);
  Deno.exitCode = 1;
}

// Four workers take tickets from the one iterator.
await Promise.all([1, 2, 3, 4].map(async () => {
  for (const [, id, task] of tickets) await finish(id, task);
}));
