// Builds the npm package: the library as `deno pack` makes it, and the command with its launcher.
import config from "../deno.json" with { type: "json" };
import { readText, writeAtomic } from "../lib/system/files.ts";
import { bundle } from "./lib/bundle.ts";
import { packageLauncher } from "./lib/install.ts";
import { check, ROOT, runTask } from "./lib/task.ts";

/** npm takes a package from a workflow only if this names the repository that runs it. */
function repository(): { type: string; url: string } | undefined {
  const [server, name] = ["GITHUB_SERVER_URL", "GITHUB_REPOSITORY"].map((each) =>
    Deno.env.get(each)
  );
  return name
    ? { type: "git", url: `git+${server ?? "https://github.com"}/${name}.git` }
    : undefined;
}

await runTask(async () => {
  const work = Deno.makeTempDirSync();
  const folder = `${work}/package`;
  try {
    const flags = ["--allow-dirty", "--no-source-maps", "--output", `${work}/library.tgz`];
    await check([Deno.execPath(), "pack", ...flags], { cwd: ROOT });
    await check(["tar", "-xzf", "library.tgz"], { cwd: work });
    // `deno pack` leaves it out, and the command imports it.
    Deno.copyFileSync(`${ROOT}/deno.json`, `${folder}/deno.json`);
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
      repository: repository(),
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
