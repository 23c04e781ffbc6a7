import type { Json } from '../base/json.js';
import { Stop } from '../base/stop.js';
import type { EndedEnvironment, EnvironmentScoring } from '../effects/services.js';
import type { Plan } from '../plan/plan.js';
import type { Scorers } from '../scoring/score-trial.js';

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
          const output = result.status === 'failed' ? null : result.output;
          return scorer.describeCommand?.({ ...getRow(), output, result, reply: null }) ?? [];
        } catch (error) {
          // The scorer meets this again, and reports it as its own.
          if (error instanceof Stop) return [];
          throw error;
        }
      }),
  };
}

export function placeRequest(
  source: EnvironmentSource | undefined,
  input: Json,
): ReturnType<EndedEnvironment['findRequest']> {
  const { environment, needs } = source ?? {};
  const mounted = needs?.environmentMounts ?? [];
  return environment && { request: environment.describe(input), folder: environment.folder, mounted };
}
