import type { Adapter } from "../adapter.ts";
import { protocol } from "./protocol.ts";
import { judge } from "./config_check.ts";
import { launch } from "./launch.ts";
import { wiring } from "./wiring.ts";
import { transcriptFormat } from "./entries.ts";
import { statusReader } from "./status.ts";
import { worktrees } from "./worktrees.ts";

export const claude: Adapter = {
  name: protocol.name,
  label: "Claude Code",
  protocol,
  wiring,
  launch,
  judge,
  transcriptFormat,
  transcripts: () => import("./transcript.ts"),
  statusReader,
  worktrees,
};
