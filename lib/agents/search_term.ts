/** A word to search for, in any case and either Unicode composition. */
export interface SearchTerm {
  /** For text in NFC. */
  inText: RegExp;
  /** For JSON whose bytes were read as Latin-1. It may match more. */
  inBytes: RegExp;
}

function hex(code: number, digits: number): string {
  return code.toString(16).padStart(digits, "0");
}

function bytePattern(text: string): string {
  return Array.from(new TextEncoder().encode(text), (byte) => `\\x${hex(byte, 2)}`).join("");
}

/** JSON may escape a slash, and some clients store a message of `cleat tell` as XML. */
const ESCAPES: Record<string, string[]> = {
  "/": ["\\/"],
  "<": ["&lt;"],
  ">": ["&gt;"],
  "&": ["&amp;"],
};

/** The ways in which JSON writers spell one character. None escapes an ASCII letter or digit. */
function spellings(character: string): string {
  if (/^[a-z0-9]$/i.test(character)) return character;
  const escaped = character.split("").map((unit) => `\\u${hex(unit.charCodeAt(0), 4)}`).join("");
  const plain = JSON.stringify(character).slice(1, -1);
  const ways = [plain, escaped, ...ESCAPES[character] ?? []];
  return `(?:${ways.map(bytePattern).join("|")})`;
}

const APOSTROPHE = /['’]/g;

function variants(character: string): string {
  if (character === "'") return `(?:${spellings("'")}|${spellings("’")})`;
  if (character < "\x80") return spellings(character);
  const upper = character.toUpperCase();
  // After a letter, a capital sigma has another lower case.
  const cases = [character, upper, upper.toLowerCase(), `a${upper}`.toLowerCase().slice(1)];
  const forms = new Set(cases.flatMap((each) => [each, each.normalize("NFD")]));
  return `(?:${Array.from(forms, (form) => Array.from(form, spellings).join("")).join("|")})`;
}

export function searchTermOf(given: string): SearchTerm {
  const text = given.normalize("NFC").replace(APOSTROPHE, "'");
  return {
    inText: new RegExp(text.split("'").map(RegExp.escape).join(APOSTROPHE.source), "iu"),
    inBytes: new RegExp(Array.from(text, variants).join(""), "i"),
  };
}
