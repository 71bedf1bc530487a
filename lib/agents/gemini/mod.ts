import type { Adapter } from "../adapter.ts";
import { dialect } from "./protocol.ts";
import { judge } from "./config_check.ts";
import { launch } from "./launch.ts";
import { wiring } from "./wiring.ts";
import { witness } from "./status.ts";

export const gemini: Adapter = {
  name: dialect.name,
  label: "Gemini CLI",
  dialect,
  wiring,
  launch,
  judge,
  transcripts: () => import("./transcript.ts"),
  witness,
};
