import type { Adapter } from "../adapter.ts";
import { dialect } from "./protocol.ts";
import { judge } from "./config_check.ts";
import { launch } from "./launch.ts";
import { wiring } from "./wiring.ts";
import { witness } from "./status.ts";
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
