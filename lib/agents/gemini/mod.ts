import type { Adapter } from "../adapter.ts";
import { dialect } from "./dialect.ts";
import { launch } from "./launch.ts";
import { wiring } from "./wiring.ts";

export const gemini: Adapter = { name: dialect.name, label: "Gemini CLI", dialect, wiring, launch };
