import type { Adapter } from "../adapter.ts";
import { protocol } from "./protocol.ts";
import { configCheck } from "./config_check.ts";
import { inbound } from "./inbound.ts";
import { launch } from "./launch.ts";
import { mock } from "./mock.ts";
import { wiring } from "./wiring.ts";
import { transcriptFormat } from "./entries.ts";
import { statusReader } from "./status.ts";
import { worktrees } from "./worktrees.ts";

export const claude: Adapter = {
  name: protocol.name,
  label: "Claude Code",
  testedMajors: [2],
  protocol,
  wiring,
  launch,
  configCheck,
  mock,
  transcriptFormat,
  transcripts: () => import("./transcript.ts"),
  statusReader,
  inbound,
  worktrees,
};
