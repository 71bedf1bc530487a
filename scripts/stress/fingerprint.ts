import type { Sandbox } from "../lib/sandbox.ts";
import { check } from "../lib/task.ts";

// Deno cannot name a file whose name is not UTF-8, and Perl comes with git.
const LIST_FILES = String.raw`
  use File::Find; use Digest::MD5; use Time::HiRes "lstat";
  find({ no_chdir => 1, wanted => sub {
    my ($mode, $time) = (lstat)[2, 9];
    my $body = -l $_ ? "link " . readlink : -d $_ ? "folder" :
      do { open my $file, "<:raw", $_ or die; Digest::MD5->new->addfile($file)->hexdigest };
    printf "%s\t%s\t%o\t%.6f\n", map({ s/[^ -~]|%/sprintf "%%%02x", ord $&/ger } $_, $body), $mode, $time;
  } }, ".")`;

export interface FileFacts {
  /** A digest of its bytes, `folder`, or `link` and its target. */
  body: string;
  mode: string;
  time: string;
}

/** Everything below `dir` but its own `.git`, by path. Bytes outside ASCII are percent-encoded. */
export async function filesOf(dir: string): Promise<Record<string, FileFacts>> {
  const lines = (await check(["perl", "-e", LIST_FILES], { cwd: dir })).trimEnd().split("\n");
  return Object.fromEntries(
    lines.map((line) => line.split("\t")).filter(([path]) => path !== "./.git")
      .map(([path, body, mode, time]) => [path.replace("./", ""), { body, mode, time }]),
  );
}

const GIT_VIEWS = `set -e
  git ls-files -v --stage
  git --no-optional-locks status --porcelain=v2 --branch --ignored -uall
  git reflog --format='%H %gs'`;

/** All that a removal and a restore must leave as it was. */
export async function fingerprint(
  box: Sandbox,
  dir: string,
): Promise<{ files: Record<string, FileFacts>; git: string }> {
  const [files, git] = await Promise.all([
    filesOf(dir),
    check(["sh", "-c", GIT_VIEWS], box.options({ cwd: dir })),
  ]);
  return { files, git };
}
