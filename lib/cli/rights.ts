// The flags by which a script hook asks for more than the state dir.
import type { Right } from "../agents/wiring.ts";

export const RIGHT_FLAGS = {
  allowRun: { brief: "Let a script hook run programs, which no sandbox covers" },
  allowRead: { brief: "Let a script hook read the checkout" },
  allowWrite: { brief: "Let a script hook write in the checkout" },
};

export type RightFlags = Partial<Record<keyof typeof RIGHT_FLAGS, boolean>>;

export function rightsOf({ allowRun, allowRead, allowWrite }: RightFlags): Right[] {
  return ([allowRun && "run", allowRead && "read", allowWrite && "write"] as const)
    .flatMap((right) => right || []);
}
