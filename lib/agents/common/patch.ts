/** Lines of content start with a sign or a space, so none can pass for one of these. */
const FILE_LINE = /^\*\*\* (?:Add File|Update File|Delete File|Move to): ([^\r\n]+)/gm;

export function isPatch(text: string): boolean {
  return /^\s*\*\*\* Begin Patch/.test(text);
}

/** The files that an `apply_patch` text adds, changes, deletes or moves, as it spells them. */
export function filesInPatch(patch: string): Iterable<string> {
  return patch.matchAll(FILE_LINE)
    // `^` also matches after a lone CR or U+2028, which may be inside a line of content.
    .filter(({ index }) => index === 0 || patch[index - 1] === "\n")
    .map(([, path]) => path.trim());
}
