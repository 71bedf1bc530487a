import type { Adapter } from "../adapter.ts";
import { dialect } from "./protocol.ts";
import { launch } from "./launch.ts";
import { setupFile } from "./setup_file.ts";
import { wiring } from "./wiring.ts";

export const cursor: Adapter = {
  name: dialect.name,
  label: "Cursor",
  dialect,
  wiring,
  launch,
  setupFile,
};
