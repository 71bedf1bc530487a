import { basename } from "../../lib/system/path.ts";

/** Puts a script on PATH as `npm install -g` does on Windows. Deno runs it, in place of Node. */
export function installLikeNpm(box, name, script) {
  const target = box.write(`${box.root}/bin/node_modules/${name}.js`, script);
  const lines = [
    "@ECHO off",
    "SET dp0=%~dp0",
    'SET "_prog=deno"',
    'endLocal & goto #_undefined_# 2>NUL || title %COMSPEC% & "%_prog%" run -A --no-config ' +
    `"%dp0%\\node_modules\\${basename(target)}" %*`,
  ];
  box.write(`${box.root}/bin/${name}.cmd`, `${lines.join("\r\n")}\r\n`);
}
