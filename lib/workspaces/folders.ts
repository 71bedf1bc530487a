import type { Folder } from "../state/folder.ts";
import { BINDINGS } from "./binding.ts";
import { PORTS } from "./job/ports.ts";
import { TRASHES } from "./trash/registry.ts";

export const WORKSPACE_FOLDERS: Folder[] = [BINDINGS, PORTS, TRASHES];
