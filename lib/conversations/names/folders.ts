import type { Folder } from "../../state/folder.ts";
import { COPIES } from "./copies.ts";
import { PROJECTS } from "./projects.ts";
import { NAME_INDEX, NAMES } from "./records.ts";
import { TICKETS } from "../launches/launch_record.ts";

export const NAME_FOLDERS: Folder[] = [NAMES, NAME_INDEX, PROJECTS, TICKETS, COPIES];
