import type { Adapter } from "../adapter.ts";
import { protocol } from "./protocol.ts";
import { judge } from "./config_check.ts";
import { launch } from "./launch.ts";
import { wiring } from "./wiring.ts";

export const opencode: Adapter = {
  name: protocol.name,
  label: "opencode",
  protocol,
  wiring,
  launch,
  judge,
  transcripts: () => import("./transcript.ts"),
};
