// Starting git costs more than most of its answers. With these, code that asks about one thing at a
// time can run for hundreds of things at once, and start few processes.

/** Few enough for a command line on Windows. */
export const BATCH_SIZE = 200;
const AT_ONCE = 8;

/** Gives each key's first answer again. */
export function remembered<T>(answer: (key: string) => T): (key: string) => T {
  const known = new Map<string, T>();
  return (key) => {
    if (!known.has(key)) known.set(key, answer(key));
    return known.get(key)!;
  };
}

/** Keys that are asked for while `answerAll` runs go into its next call together. */
export function batched<T>(
  answerAll: (keys: string[]) => Promise<T[]>,
): (key: string) => Promise<T> {
  let next: { keys: string[]; answers: Promise<T[]> } | undefined;
  let last: Promise<unknown> = Promise.resolve();
  return remembered(async (key) => {
    if (!next || next.keys.length === BATCH_SIZE) {
      const keys: string[] = [];
      const start = () => {
        if (next?.keys === keys) next = undefined;
        return answerAll(keys);
      };
      next = { keys, answers: last = last.then(start, start) };
    }
    const index = next.keys.push(key) - 1;
    return (await next.answers)[index];
  });
}

/** Runs a few pieces of work at a time, and lets the others wait their turn. */
export function inTurns(): <T>(work: () => Promise<T>) => Promise<T> {
  const waiting: (() => void)[] = [];
  let running = 0;
  return async (work) => {
    if (running < AT_ONCE) running++;
    else await new Promise<void>((resolve) => waiting.push(resolve));
    try {
      return await work();
    } finally {
      const wake = waiting.shift();
      if (wake) wake();
      else running--;
    }
  };
}
