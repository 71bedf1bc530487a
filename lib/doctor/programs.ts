// Tries the programs that cleat needs.
import { gitVersion, isTooOld, OLDEST_GIT } from "../git/version.ts";
import { type Finding, warning } from "../system/finding.ts";
import { probes } from "../system/probes.ts";
import { findProgram } from "../system/shell.ts";

function unusable(program: string, use: string, wanted = program): Finding {
  const needs = `cleat needs ${program} for ${use}`;
  return findProgram(program)
    ? warning(
      "failing_program",
      `${needs}, and ${findProgram(program)} tells nothing about cleat's own process`,
      `Put ${wanted} first on PATH, or run cleat outside the sandbox that blocks it`,
    )
    : warning("missing_program", `${needs}, and it is not on PATH`, `Install ${wanted}`);
}

function gitProblems(): Finding[] {
  const path = findProgram("git");
  if (!path) return [unusable("git", "workspaces")];
  const version = gitVersion();
  const fix = `Put git ${OLDEST_GIT} or later first on PATH`;
  // On a Mac without the command line tools, /usr/bin/git only offers to install them.
  if (!version) {
    return [
      warning("failing_program", `cleat needs git for workspaces, and ${path} does not run`, fix),
    ];
  }
  const message = `Workspaces need git ${OLDEST_GIT} or later, and ${path} is ${version}`;
  return isTooOld(version) ? [warning("old_git", message, fix)] : [];
}

export function unusablePrograms(): Finding[] {
  const failing = probes().filter((probe) => !probe.works());
  return [
    ...gitProblems(),
    ...failing.map(({ program, use, wanted }) => unusable(program, use, wanted)),
  ];
}
