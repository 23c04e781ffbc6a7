import { findFirstTrial } from '../journal/ancestors.js';
import type { FindScoring } from '../runs/fork-scoring.js';

/** The code for sweeps is loaded only for a fork of a trial. */
export const findScoring: FindScoring = async (parent, run, options) => {
  const trial = findFirstTrial(parent);
  return trial ? (await import('../sweep/score-fork.js')).prepareForkScoring(trial, parent, run, options) : {};
};
