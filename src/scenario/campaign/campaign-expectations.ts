import { isObject } from '../../base/json.js';
import { temporalBins } from '../../roles/actor/memory/queries.js';
import { keyword } from '../../syntax/form.js';
import type { Expectation, ExpectationType, Happened } from '../expectations.js';
import { EXPECTATIONS, inRange } from '../expectations.js';
import type { Expected } from '../read-expectations.js';
import { leaveUnchecked, misplacedExpectations, NO_COUNTERPART } from '../read-expectations.js';
import type { YamlNode } from '../yaml-node.js';
import { meantBy } from '../yaml-node.js';

const atLeast = (noun: string, count: (happened: Happened) => number): ExpectationType => ({
  params: { min: 'number!' },
  check: (happened, range) => inRange(count(happened), noun, range),
});

/** By group and name, as a campaign file has them. */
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
  'pain.types_seen': {
    params: { type: 'text!' },
    check({ memory }, { type }) {
      const seen = [...new Set(memory.pains.map((pain) => keyword(pain.type)))];
      return [seen.includes(keyword(String(type))), `the types of pain were: ${seen.join(', ') || 'none'}`];
    },
  },
  'scn.temporal_bins_used': atLeast('bin', ({ memory }) => temporalBins(memory).length),
};

/** These take a list of words, and each word is the one parameter of an expectation. Any other takes a minimum. */
const WORD_LISTS: Record<string, string> = {
  'hippocampus.recall_hit_on': 'memory_contains',
  'pain.types_seen': 'type',
};

/** In Maxim, damage may come from simulated bodies alone. No agent is to blame for feeling none of that here. */
export function readCampaignExpectations(root: YamlNode, isPainFromBodies: boolean): Expected {
  const expected: Required<Expected> = { expectations: [], unchecked: misplacedExpectations(root) };
  const types = Object.keys(CAMPAIGN_EXPECTATIONS);
  for (const [group, groupNode] of root.get('expectations')?.entries() ?? []) {
    if (groupNode.value === null) continue;
    const entries = isObject(groupNode.value) ? groupNode.entries() : [['', groupNode] as const];
    for (const [name, node] of entries.filter(([, each]) => each.value !== null)) {
      const typed = name === '' ? group : `${group.trim()}.${name.trim()}`;
      const type = types.find((each) => keyword(each) === keyword(typed));
      if (type === undefined) {
        const meant = meantBy(typed, types);
        leaveUnchecked(expected, node, typed, meant ? `Did you mean "${meant}"?` : NO_COUNTERPART);
      } else if (isPainFromBodies && type.startsWith('pain.') && node.value !== 0) {
        leaveUnchecked(
          expected,
          node,
          type,
          'Sensors are not simulated, so give an encounter or a choice its "damage".',
        );
      } else expected.expectations.push(...expectationsIn(node, type));
    }
  }
  expected.expectations.sort((left, right) => types.indexOf(left.type) - types.indexOf(right.type));
  return expected;
}

function expectationsIn(node: YamlNode, type: string): Expectation[] {
  const param = WORD_LISTS[type];
  if (param === undefined) return [{ type, description: null, params: { min: node.number() } }];
  return node
    .items()
    .map((word) => ({ type, description: `${type} ${word.text()}`, params: { [param]: word.text() } }));
}
