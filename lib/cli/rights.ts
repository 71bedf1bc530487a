// The flags by which a script hook asks for more than the state dir.
import type { Right } from "../agents/wiring.ts";

export const RIGHT_FLAGS = {
  allowRun: {
    brief: "Let your .ts or .js hook run programs, which have all your rights",
    forScripts: true,
  },
  allowRead: { brief: "Let your .ts or .js hook read the checkout", forScripts: true },
  allowWrite: { brief: "Let your .ts or .js hook write in the checkout", forScripts: true },
};

export type RightFlags = Partial<Record<keyof typeof RIGHT_FLAGS, boolean>>;

export function rightsOf({ allowRun, allowRead, allowWrite }: RightFlags): Right[] {
  return ([allowRun && "run", allowRead && "read", allowWrite && "write"] as const)
    .flatMap((right) => right || []);
}
