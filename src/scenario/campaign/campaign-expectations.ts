import { temporalBins } from '../../roles/actor/memory/queries.js';
import type { Expectation, ExpectationType, Happened } from '../expectations.js';
import { EXPECTATIONS, inRange } from '../expectations.js';
import type { YamlNode } from '../yaml-node.js';

const atLeast = (noun: string, count: (happened: Happened) => number): ExpectationType => ({
  params: { min: 'number!' },
  check: (happened, range) => inRange(count(happened), noun, range),
});

/** By group and name, as a campaign file has them. Each is a minimum. */
export const CAMPAIGN_EXPECTATIONS: Record<string, ExpectationType> = {
  'hippocampus.min_episodic_captures': EXPECTATIONS.memory_count_range as ExpectationType,
  'hippocampus.recall_hit_on': EXPECTATIONS.memory_formed as ExpectationType,
  'nac.min_observations': atLeast('observation', ({ memory }) =>
    [...memory.links.values()].reduce((sum, link) => sum + link.observations, 0),
  ),
  'nac.prediction_confidence_above': {
    params: { min: 'number!' },
    check({ memory }, { min }) {
      const best = Math.max(0, ...[...memory.links.values()].map(({ confidence }) => confidence));
      return [best >= Number(min), `the highest confidence is ${best.toFixed(2)}`];
    },
  },
  'pain.min_signals': EXPECTATIONS.pain_signal_count as ExpectationType,
  'scn.temporal_bins_used': atLeast('bin', ({ memory }) => temporalBins(memory).length),
};

export function readCampaignExpectations(root: YamlNode | undefined): Expectation[] {
  const paths = Object.keys(CAMPAIGN_EXPECTATIONS).map((type) => type.split('.') as [string, string]);
  root?.expectKeys(paths.map(([group]) => group));
  return paths.flatMap(([group, name]): Expectation[] => {
    const type = `${group}.${name}`;
    const siblings = paths.flatMap(([other, each]) => (other === group ? each : []));
    const groupNode = root?.get(group);
    if (name === siblings[0]) groupNode?.expectKeys(siblings);
    const node = groupNode?.get(name);
    if (!node) return [];
    if (name !== 'recall_hit_on') return [{ type, description: null, params: { min: node.number() } }];
    return node
      .items()
      .map((word) => ({ type, description: `${type} ${word.text()}`, params: { memory_contains: word.text() } }));
  });
}
