import type { Adapter } from "../adapter.ts";
import { configCheck } from "./config_check.ts";
import { transcriptFormat } from "./entries.ts";
import { launch } from "./launch.ts";
import { mock } from "./mock.ts";
import { protocol } from "./protocol.ts";
import { wiring } from "./wiring.ts";

export const qwen: Adapter = {
  name: protocol.name,
  label: "Qwen Code",
  testedMajors: [0],
  protocol,
  wiring,
  launch,
  configCheck,
  mock,
  transcriptFormat,
  transcripts: () => import("./transcript.ts"),
};
