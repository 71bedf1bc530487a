import type { Adapter } from "../adapter.ts";
import { dialect } from "./protocol.ts";
import { judge } from "./config_check.ts";
import { launch } from "./launch.ts";
import { wiring } from "./wiring.ts";

export const opencode: Adapter = {
  name: dialect.name,
  label: "opencode",
  dialect,
  wiring,
  launch,
  judge,
  transcripts: () => import("./transcript.ts"),
};
