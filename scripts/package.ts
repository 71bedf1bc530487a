// Builds the npm package: the library as `deno pack` makes it, and the command with its launcher.
import config from "../deno.json" with { type: "json" };
import { readText, writeAtomic } from "../lib/base/files.ts";
import { bundle } from "./lib/bundle.ts";
import { packageLauncher } from "./lib/install.ts";
import { check, ROOT, runTask } from "./lib/task.ts";

/** `deno pack` leaves out the first, which the command imports, and rewrites the second, a text. */
const VERBATIM = ["deno.json", "lib/agents/opencode/plugin.js"];

await runTask(async () => {
  const work = Deno.makeTempDirSync();
  const folder = `${work}/package`;
  try {
    const flags = ["--allow-dirty", "--no-source-maps", "--output", `${work}/library.tgz`];
    await check([Deno.execPath(), "pack", ...flags], { cwd: ROOT });
    await check(["tar", "-xzf", "library.tgz"], { cwd: work });
    for (const file of VERBATIM) Deno.copyFileSync(`${ROOT}/${file}`, `${folder}/${file}`);
    Deno.mkdirSync(`${folder}/bundle`);
    await bundle(`${folder}/bundle`);
    writeAtomic(`${folder}/bin/cleat`, packageLauncher(), { mode: 0o755 });

    const made = JSON.parse(readText(`${folder}/package.json`)!);
    // The versions that were tested, and no later ones.
    const pinned = Object.entries<string>(made.dependencies).map((
      [name, range],
    ) => [name, range.replace("^", "")]);
    const manifest = {
      ...made,
      description: "Keep track of your coding agents",
      bin: { cleat: "bin/cleat" },
      dependencies: { ...Object.fromEntries(pinned), deno: Deno.version.deno },
    };
    Deno.writeTextFileSync(`${folder}/package.json`, `${JSON.stringify(manifest, null, 2)}\n`);
    const name =
      (await check(["npm", "pack", "--silent", "--pack-destination", work], { cwd: folder }))
        .trim();
    const path = `${ROOT}/dist/cleat-${config.version}.tgz`;
    Deno.mkdirSync(`${ROOT}/dist`, { recursive: true });
    Deno.copyFileSync(`${work}/${name}`, path);
    console.log(`Built ${path}`);
  } finally {
    Deno.removeSync(work, { recursive: true });
  }
});
