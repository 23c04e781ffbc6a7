// The scorer of a study whose rows are tasks in Harbor's format.

import { callApart } from '../effects/kinds/environment.js';
import { locateTask } from '../kit/commands/environment.js';
import { readReward } from '../sandbox/environment/harbor/reward.js';
import type { Scored } from './method.js';
import type { Scorer } from './scorer.js';

const REASON_CHARACTERS = 2000;

/** The task has passed its check, so tests that leave no reward were kept from it by the agents' work. */
export function makeRewardScorer(tasks: string, folder: string): Scorer {
  const describe = ({ input }: Scored): { task: string } => ({ task: locateTask(tasks, input) });
  return {
    name: 'reward',
    isChecked: true,
    each: undefined,
    method: { calls: 0, hasAnyScale: true, inEnvironment: describe },
    describeCommand: describe,
    async score(scored, _, effects) {
      const verdict = await callApart(effects(), describe(scored), folder);
      const reward = readReward(verdict);
      const said = [verdict.output.trim(), ...(typeof reward === 'string' ? [`[${reward}]`] : [])].join('\n').trim();
      const score = typeof reward === 'string' ? 0 : reward;
      return { score, unextracted: false, ...(score < 1 && said && { reason: said.slice(-REASON_CHARACTERS) }) };
    },
  };
}
