import { resolve } from 'node:path';
import { splitOptions, withModulePath } from '../models/providers/providers.js';
import type { SweepPlace } from '../records/rows/sweep-rows.js';
import { findPlanFolder, recordedPlan } from '../runs/plan-text.js';
import { overrideFor } from '../study/model-axis.js';
import { parseExperiment } from '../study/study.js';

/** What a caller's model stands for, if a sweep's study declares that name. A function model gets its whole path. */
export function findStudyModel(sweep: SweepPlace, given: string): string {
  const [name, options] = splitOptions(given);
  const declared = overrideFor(name, parseExperiment(recordedPlan(sweep.start)));
  const from = declared === name ? '.' : findPlanFolder(sweep);
  return withModulePath([declared, options].filter(Boolean).join('\n'), (path) => resolve(from, path));
}
