// Takes the user to a pane, through whichever terminals lie around it.
import { isSameServer, ownPane, withOuterPanes } from "./find.ts";
import type { Pane } from "./terminal.ts";

export interface Shown {
  /** The command that is still needed to see the pane. */
  attach?: string[];
  /** The pane on the way that its terminal cannot focus. */
  stuckAt?: Pane;
}

/** Focuses each pane from the inside out. `from` is the caller's pane in the last one's terminal. */
async function focusAll(panes: Pane[], from?: Pane): Promise<Shown> {
  for (const pane of panes) {
    if (from && pane === panes.at(-1) && pane.server?.bring) await pane.server.bring(from);
    else await pane.focus?.();
  }
  return { stuckAt: panes.find((pane) => !pane.focus) };
}

/** With `canAttach`, the caller has a terminal in which it can run a multiplexer's client. */
export async function show(pane: Pane, canAttach: boolean): Promise<Shown> {
  if (!pane.server) return await focusAll([pane]);
  const [there, own] = await Promise.all([withOuterPanes(pane), ownPane()]);
  const here = await withOuterPanes(own, there);
  // A server that the user already looks at must not be attached inside itself.
  for (const [i, each] of there.entries()) {
    const from = here.find((mine) => isSameServer(mine, each));
    if (from) return await focusAll(there.slice(0, i + 1), from);
  }
  // A desktop's window is no use to a user who sits elsewhere, such as at the far end of ssh.
  const outermost = there.at(-1)!;
  const isAtHand = !canAttach || here.at(-1)?.terminal === outermost.terminal;
  if (!outermost.server && outermost.focus && isAtHand) return await focusAll(there);
  const canMove = pane.server.bring && here[0]?.terminal === pane.terminal;
  if (canMove && (await here[0].server?.clients())?.length) {
    return await focusAll([pane], here[0]);
  }
  return { ...await focusAll([pane]), attach: pane.server.attach };
}
