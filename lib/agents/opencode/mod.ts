import type { Adapter } from "../adapter.ts";
import { protocol } from "./protocol.ts";
import { configCheck } from "./config_check.ts";
import { launch } from "./launch.ts";
import { mock } from "./mock.ts";
import { wiring } from "./wiring.ts";

export const opencode: Adapter = {
  name: protocol.name,
  label: "opencode",
  testedMajors: [1, 2],
  protocol,
  wiring,
  launch,
  configCheck,
  mock,
  transcripts: () => import("./transcript.ts"),
};
