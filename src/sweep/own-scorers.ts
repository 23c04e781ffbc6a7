import { SimAgentError } from '../base/errors.js';
import type { Scope } from '../kit/definition.js';
import type { SweepPlace } from '../records/rows/sweep-rows.js';
import { hasSameFiles } from '../runs/branch.js';
import { findPlanFolder, recordedPlan } from '../runs/plan-text.js';
import { isSigned } from '../runs/trust/signature.js';
import type { Scorers } from '../scoring/score-trial.js';
import { parseExperiment, readRecordedScorers } from '../study/study.js';
import { Sources } from '../syntax/sources.js';

/**
 * A sweep's scorers as it had them, ready to score more outputs. Code is never loaded from a record, so where a wanted
 * one runs anything, this throws unless the record is the user's own and the files are still the same.
 */
export function loadOwnScorers(record: SweepPlace, wanted?: string): Scorers & { scope: Scope } {
  const { start, folder } = record;
  const recordedFields = parseExperiment(recordedPlan(start));
  const recorded = readRecordedScorers(start, recordedPlan(start), recordedFields);
  const reaches = ({ name, method }: Scorers['list'][number]): unknown =>
    name === (wanted ?? name) && (method.runs ?? method.inEnvironment ?? method.calls > 0);
  if (!recorded.list.some(reaches)) return recorded;
  if (!isSigned(start))
    throw new SimAgentError(
      `${folder} was not made by you on this machine, or is from an earlier version, so its scorers are not run.`,
    );
  const text = { document: recordedPlan(start).document, sources: new Sources(findPlanFolder(record)) };
  const fields = parseExperiment(text);
  const scorers = readRecordedScorers(start, text, fields);
  if (!hasSameFiles(start, text) || fields.diagnostics.errorCount > recordedFields.diagnostics.errorCount)
    throw new SimAgentError(`A file of the scorers of ${folder} has changed or gone. Put it back, or fork the sweep.`);
  return scorers;
}
