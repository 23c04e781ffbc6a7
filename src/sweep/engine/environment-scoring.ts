import type { Json } from '../../base/json.js';
import { Stop } from '../../base/stop.js';
import { clip } from '../../base/text.js';
import type { EnvironmentScoring, MountedRequest } from '../../effects/services.js';
import type { EnvironmentEvent } from '../../journal/schemas/environment-event.js';
import type { Gap, Score } from '../../journal/schemas/score-shapes.js';
import { isGap } from '../../journal/trial-scores.js';
import type { Plan } from '../../plan/plan.js';
import type { Row } from '../../records/rows/row.js';
import { getScoredOutput } from '../../records/runs/result.js';
import type { Scorers } from '../../scoring/score-trial.js';

const MISSING = /: ([\w.+-]+): (?:command )?not found$|No module named '?(\w+)/m;

export type EnvironmentSource = Pick<Plan, 'environment'> & Partial<Pick<Plan, 'needs'>>;

/** What a trial needs to run its scorers' commands as it ends. Nothing, if no scorer has one there. */
export function makeEnvironmentScoring(
  { list, needs, folder }: Scorers,
  getRow: () => { gold: Json; input: Json },
): EnvironmentScoring | undefined {
  if (!list.some(({ method }) => method.inEnvironment)) return undefined;
  return {
    folder,
    mounted: needs.apartMounts,
    listCommands: (result) =>
      list.flatMap((scorer) => {
        try {
          const output = getScoredOutput(result);
          return scorer.describeCommand?.({ ...getRow(), output, result, reply: null }) ?? [];
        } catch (error) {
          // The scorer meets this again, and reports it as its own.
          if (error instanceof Stop) return [];
          throw error;
        }
      }),
  };
}

export function placeRequest(source: EnvironmentSource | undefined, input: Json): MountedRequest | undefined {
  const { environment, needs } = source ?? {};
  const mounted = needs?.environmentMounts ?? [];
  return environment && { request: environment.describe(input), folder: environment.folder, mounted };
}

/** Where a score may say more of the tests than of the agents. `path` is the trial's. */
export function listEnvironmentWarnings(
  { list }: Scorers,
  entries: (Score | Gap)[],
  { replaced }: EnvironmentEvent,
  path: string,
  { id }: Row,
): string[] {
  return list.flatMap(({ name, method, isChecked }, at) => {
    const entry = entries[at];
    if (!method.inEnvironment || !entry || isGap(entry)) return [];
    if (entry.score > 0 && replaced.length > 0)
      return `In ${path}, of the row ${id}, an agent wrote ${clip(replaced.join(', '), 200)}, which a test may have run. Read that trial before you trust its score.`;
    const missing =
      !isChecked &&
      MISSING.exec(entry.reason ?? '')
        ?.slice(1)
        .find(Boolean);
    return missing
      ? `The scorer ${name} gave 0 where it found no "${missing}". If that is not for the agents to make, install it in the environment, and fork the sweep.`
      : [];
  });
}
