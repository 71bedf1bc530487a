import type { Adapter } from "../adapter.ts";
import { protocol } from "./protocol.ts";
import { configCheck } from "./config_check.ts";
import { launch } from "./launch.ts";
import { mock } from "./mock.ts";
import { wiring } from "./wiring.ts";
import { transcriptFormat } from "./entries.ts";
import { statusReader } from "./status.ts";
import { wake } from "./wake.ts";

export const codex: Adapter = {
  name: protocol.name,
  label: "Codex",
  testedMajors: [0],
  protocol,
  wiring,
  launch,
  configCheck,
  mock,
  transcriptFormat,
  transcripts: () => import("./transcript.ts"),
  statusReader,
  wake,
  wakesWhenResumed: true,
};
