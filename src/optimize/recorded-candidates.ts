import { damageError } from '../base/errors.js';
import { hashJson } from '../base/hash.js';
import type { CandidateEvent, PlanEdit } from '../journal/schemas/sweep-events.js';
import type { SweepRecord } from '../records/sweeps/sweep-record.js';
import type { Study } from '../study/study.js';
import { withParams } from '../syntax/edit.js';
import { compileEdit, editOfVariant } from './edits.js';
import { compileChild, Rejection } from './rejection.js';
import type { OptimizeSettings } from './settings.js';

/** A resume runs the candidates' texts from the record, so each is held to the rules under which it was admitted. */
export function checkCandidates(study: Study, settings: OptimizeSettings, record: SweepRecord): void {
  const admitted = new Map<number, PlanEdit>();
  for (const candidate of record.candidates) {
    if (!candidate) continue;
    const problem = findProblem(study, settings, candidate, admitted);
    if (problem !== undefined)
      throw damageError(
        record.folder,
        `its candidate ${candidate.place + 1} is not one of this experiment's: ${problem}`,
      );
    if (candidate.edit && candidate.rejected === null) admitted.set(candidate.place, candidate.edit);
  }
}

function findProblem(
  study: Study,
  { changes }: OptimizeSettings,
  { place, parent, edit, rejected }: CandidateEvent,
  admitted: Map<number, PlanEdit>,
): string | undefined {
  const declared = study.variants[place];
  if (declared) {
    const isSame = parent === null && hashJson(edit) === hashJson(editOfVariant(declared, place));
    return isSame ? undefined : 'it is not the variant that stands in its place';
  }
  if (!edit || rejected !== null) return undefined;
  const from = parent === null ? undefined : admitted.get(parent);
  if (from?.variant !== edit.variant) return 'it has no parent';
  // The values of (vary …) are the user's own.
  const isVaried = changes.some(
    (change) =>
      change.kind === 'vary' &&
      change.values.some((value) => withParams(from.text, { [change.param]: value }) === edit.text),
  );
  try {
    if (!isVaried) compileChild(study, edit, { text: from.text, compiled: compileEdit(study, from) });
    return undefined;
  } catch (error) {
    if (error instanceof Rejection) return error.message;
    throw error;
  }
}
