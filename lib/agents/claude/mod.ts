import type { Adapter } from "../adapter.ts";
import { dialect } from "./dialect.ts";
import { judge } from "./judge.ts";
import { launch } from "./launch.ts";
import { wiring } from "./wiring.ts";
import { witness } from "./witness.ts";
import { worktrees } from "./worktrees.ts";

export const claude: Adapter = {
  name: dialect.name,
  label: "Claude Code",
  dialect,
  wiring,
  launch,
  judge,
  transcripts: () => import("./transcript.ts"),
  witness,
  worktrees,
};
