import { sleep } from "../../lib/system/time.ts";

/** Runs `body` many times at once. The pause lets each process get its stdin before the next starts. */
export async function times<T>(count: number, body: (i: number) => T | Promise<T>): Promise<T[]> {
  const runs: Promise<T>[] = [];
  for (let i = 0; i < count; i++) {
    runs.push(Promise.try(body, i));
    runs[i].catch(() => {});
    await sleep(0);
  }
  return Promise.all(runs);
}

/** Waits until `probe` gives something. The limit only keeps a failure from hanging. */
export async function until<T>(
  what: string | RegExp,
  probe: () => T | Promise<T>,
): Promise<NonNullable<T>> {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(25)) {
    const found = await probe();
    if (found) return found;
  }
  throw new Error(`Gave up waiting for ${what}`);
}
