// Matches a glob in at most the pattern's length times the path's. Glob libraries build a regular
// expression, which takes minutes on `*a*a*a*a*a*a*b` and cannot be interrupted.

/** Whether `items` fit `parts`, where `star` stands for any run. Only the last star is ever retried. */
function fitsParts(
  parts: string[],
  items: string[],
  star: string,
  fits: (part: string, item: string) => boolean,
): boolean {
  let [part, item, lastStar, starEnd] = [0, 0, -1, 0];
  while (item < items.length) {
    if (parts[part] === star) [lastStar, starEnd] = [part++, item];
    else if (part < parts.length && fits(parts[part], items[item])) {
      [part, item] = [part + 1, item + 1];
    } else if (lastStar < 0) return false;
    else [part, item] = [lastStar + 1, ++starEnd];
  }
  return parts.slice(part).every((rest) => rest === star);
}

/** An escaped character, a class, or any other character. */
const TOKEN = /\\.|\[[!^]?[^/][^\]]*\]|./gsu;

function fitsCharacter(token: string, character: string): boolean {
  if (token === "?") return true;
  if (token.length === 1 || token[0] !== "[") return token.replace(/^\\(?=.)/s, "") === character;
  const isNegated = "!^".includes(token[1]);
  const ranges = [...token.slice(isNegated ? 2 : 1, -1).matchAll(/\\?(.)(?:-\\?(.))?/gsu)];
  return isNegated !== ranges.some(([, from, to = from]) => from <= character && character <= to);
}

function fitsName(part: string, name: string): boolean {
  return fitsParts(part.match(TOKEN) ?? [], [...name], "*", fitsCharacter);
}

/** The whole glob against the whole path. A last `**` stands for at least one name. */
export function matchesGlob(glob: string, path: string): boolean {
  const parts = glob.split("/");
  if (parts.at(-1) === "**") parts.push("*");
  return fitsParts(parts, path.split("/"), "**", fitsName);
}
