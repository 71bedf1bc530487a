import type { EpisodeRecord } from "../../conversations/episodes/episode.ts";
import { listClosed } from "../../conversations/episodes/query.ts";
import { jobOf, JobText } from "../../conversations/job_name.ts";
import { shown, withName } from "../../conversations/list.ts";
import { namesakesOf } from "../../conversations/names/bind.ts";
import { belongingTo } from "../../git/tree_paths.ts";
import { skipProblem } from "../../state/record.ts";
import { command } from "../command.ts";
import { columns } from "../episode_columns.ts";
import { projectHere } from "../job_args.ts";
import { hereFlag, limitFlag, nameArg } from "../parameters.ts";
import { table } from "../table.ts";

/** The name may come after its project, as `ls` prints it. */
function havingHadName(stateDir: string, text: string): (episode: EpisodeRecord) => boolean {
  const wanted = new JobText(text, undefined);
  const earlier = new Set(
    wanted.names.flatMap((name) => namesakesOf(stateDir, name))
      .filter(({ project, name }) => wanted.isName(project, name))
      .flatMap(({ earlier }) => earlier.map(({ token }) => token)),
  );
  return (episode) => {
    if (earlier.has(episode.providerSession!)) return true;
    const named = withName(stateDir, episode, skipProblem);
    return wanted.names.includes(named.name!) && (named.name === text || jobOf(named) === text);
  };
}

export const log = command<{ limit?: number; here: boolean; name?: string }>({
  brief: "List the conversations that have ended, newest first",
  examples: ["cleat log --limit 5", "cleat log --here --name fix-auth"],
  flags: {
    limit: limitFlag,
    here: hereFlag,
    name: { ...nameArg, placeholder: "NAME", brief: "Only conversations that had this name" },
  },
  collects: true,
  async run(context, { limit = 20, here, name: wanted }) {
    const stateDir = context.enter("episodes");
    const belongs = belongingTo(here ? await projectHere(context) : undefined);
    const hadName = wanted === undefined ? () => true : havingHadName(stateDir, wanted);
    const isWanted = (e: EpisodeRecord) => hadName(e) && belongs(e.cwd);
    const episodes = listClosed(stateDir, limit, context.warn, isWanted).map((e) =>
      shown(withName(stateDir, e, context.warn))
    );
    const { age, agent, name, directory, ending, lasted, id } = columns;
    context.result(
      episodes,
      () =>
        episodes.length
          ? table(
            [{ ...id, optional: false }, agent, name, directory, ending, lasted, age],
            episodes,
          )
          : [
            `No ${
              here || wanted ? "such " : ""
            }conversation has ended yet. \`cleat ls\` shows the open ones.`,
          ],
    );
  },
});
