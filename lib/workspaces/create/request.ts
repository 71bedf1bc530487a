// Which pull request a number or an address means, and which remotes may have it.
import type { Git } from "../../git/git.ts";
import { Failure, usage } from "../../system/error.ts";

/** A repository on a server, in lower case. */
interface Hosted {
  host: string;
  path: string;
}

/** The pages of GitHub, of Gitea and Forgejo, and of GitLab, with any tab such as `/files`. */
const REQUEST_PAGE = /^\/(.+?)\/(?:pull|pulls|(?:-\/)?merge_requests)\/(\d+)(?:[/.].*)?$/;

function hosted(host: string, path: string): Hosted {
  return {
    host: host.toLowerCase().replace(/^www\./, ""),
    path: path.toLowerCase().replace(/^\/+|(\.git)?\/*$/g, ""),
  };
}

/** Throws `usage` for what is neither a request's number nor its address. */
export function parseRequest(pr: number | string): { number: number; place?: Hosted } {
  const url = /^[\d.-]*$/.test(`${pr}`)
    ? null
    : URL.parse(`${pr}`.includes("://") ? `${pr}` : `https://${pr}`);
  const [, path, digits] = url?.pathname.match(REQUEST_PAGE) ?? [];
  const number = Number(digits ?? pr);
  if (!(Number.isSafeInteger(number) && number > 0)) {
    // An address may hold a password, so the message does not repeat it.
    throw usage("--pr takes the number of a pull request, or the address of its page");
  }
  return { number, place: url && path ? hosted(url.hostname, path) : undefined };
}

function isAt(remoteUrl: string, place: Hosted): boolean {
  const url = remoteUrl.includes("://") ? URL.parse(remoteUrl) : null;
  const [host, path] = url
    ? [url.hostname, url.pathname]
    : remoteUrl.match(/^(?:[^@/]+@)?([^:/]+):(.+)/)?.slice(1) ?? [];
  if (!host) return false;
  const remote = hosted(host, path);
  // For ssh a server often has another name: ssh.github.com, or an alias such as github.com-work.
  const isAlias = !url?.protocol.startsWith("http") &&
    (remote.host.endsWith(`.${place.host}`) || remote.host.startsWith(`${place.host}-`) ||
      !remote.host.includes("."));
  return remote.path === place.path && (remote.host === place.host || isAlias);
}

/** Those of `remotes` that may have the request: all for a number, and for an address its own. */
export async function remotesWith(
  git: Git,
  pr: number | string,
  remotes: string[],
): Promise<string[]> {
  const { place } = parseRequest(pr);
  if (!place) return remotes;
  const found: string[] = [];
  for (const remote of remotes) {
    // As it is written, and as `insteadOf` rewrites it.
    const urls = await Promise.all([
      git.ask(["config", "--get", `remote.${remote}.url`]),
      git.run(["remote", "get-url", "--", remote]),
    ]);
    if (urls.some((url) => url && isAt(url, place))) found.push(remote);
  }
  if (found.length) return found;
  throw new Failure(
    "unknown_remote",
    `That pull request belongs to ${place.host}/${place.path}, which is no remote of this clone`,
    { fix: "Run this in a clone of that repository, or add it with `git remote add`" },
  );
}
