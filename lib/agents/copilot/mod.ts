import type { Adapter } from "../adapter.ts";
import { dialect } from "./dialect.ts";
import { judge } from "./judge.ts";
import { launch } from "./launch.ts";
import { wiring } from "./wiring.ts";
import { witness } from "./witness.ts";

export const copilot: Adapter = {
  name: dialect.name,
  label: "Copilot CLI",
  dialect,
  wiring,
  launch,
  judge,
  transcripts: () => import("./transcript.ts"),
  witness,
};
