// Preloaded into cleat: prints each flush and rename to stderr, in order, as a line of JSON.
const { openSync, renameSync } = Deno;
const { syncSync } = Deno.FsFile.prototype;
const paths = new WeakMap();
const report = (...call) => console.error(JSON.stringify(call));

Deno.openSync = (path, options) => {
  const file = openSync(path, options);
  paths.set(file, path);
  return file;
};
Deno.renameSync = (from, to) => {
  renameSync(from, to);
  report("rename", from, to);
};
Deno.FsFile.prototype.syncSync = function () {
  syncSync.call(this);
  report("flush", paths.get(this));
};
