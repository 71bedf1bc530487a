import type { Adapter } from "../adapter.ts";
import { protocol } from "./protocol.ts";
import { configCheck } from "./config_check.ts";
import { launch } from "./launch.ts";
import { mock } from "./mock.ts";
import { wiring, WITH_EXTENSIONS } from "./wiring.ts";
import { transcriptFormat } from "./entries.ts";
import { statusReader } from "./status.ts";

export const copilot: Adapter = {
  name: protocol.name,
  label: "Copilot CLI",
  testedMajors: [1],
  protocol,
  wiring,
  launch,
  configCheck,
  mock,
  transcriptFormat,
  transcripts: () => import("./transcript.ts"),
  statusReader,
  // Its extension watches the bell, so this is asked only where that has not loaded.
  wake: () => Promise.resolve(`Copilot CLI can be woken only if it runs ${WITH_EXTENSIONS}`),
};
