import type { Adapter } from "../adapter.ts";
import { transcriptFormat } from "./entries.ts";
import { launch } from "./launch.ts";
import { mock } from "./mock.ts";
import { protocol } from "./protocol.ts";
import { wiring } from "./wiring.ts";

export const pi: Adapter = {
  name: protocol.name,
  label: "pi",
  testedMajors: [1],
  protocol,
  wiring,
  launch,
  mock,
  transcriptFormat,
  transcripts: () => import("./transcript.ts"),
};
