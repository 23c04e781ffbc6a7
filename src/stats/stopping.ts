// When a vote has enough samples, by the Beta rule of Aggarwal et al. (2023).

import { roundFloatNoise } from '../base/json.js';
import { mcNemar } from './statistics.js';

/** The chance that a Beta(lead + 1, next + 1) variable exceeds a half, which is that of a fair binomial. */
function computeLeadChance(lead: number, next: number): number {
  return roundFloatNoise(1 - mcNemar(lead + 1, next) / 2);
}

/**
 * How many more samples it takes at the least to be that sure of the leader, but no more than `most`.
 * They can be drawn together, since the vote cannot stop before the last of them.
 */
export function countSamplesToGo([lead = 0, next = 0]: number[], confidence: number, most: number): number {
  let more = 0;
  while (more < most && computeLeadChance(lead + more, next) < confidence) more += 1;
  return more;
}
