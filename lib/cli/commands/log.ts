import { listClosed } from "../../episodes/query.ts";
import { withName } from "../../workflows/history/lookup.ts";
import { shown } from "../../workflows/history/testimony.ts";
import { command, number } from "../command.ts";
import { columns } from "../episode_columns.ts";
import { table } from "../table.ts";

export const log = command<{ limit?: number }>({
  brief: "List closed episodes, newest first",
  examples: ["cleat log --limit 5"],
  flags: {
    limit: number(
      "N",
      "How many (default 20)",
      (n) => Number.isInteger(n) && n > 0,
      "a whole number above 0",
    ),
  },
  collects: true,
  run(context, { limit = 20 }) {
    const dir = context.enter("episodes");
    const episodes = listClosed(dir, limit, context.warn).map((e) =>
      shown(withName(dir, e, context.warn))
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
          : ["No episode has ended yet. `cleat ls` shows the open ones."],
    );
  },
});
