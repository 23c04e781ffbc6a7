// A study's `(environment …)` and `(tasks …)`, and whether its variants and its scorers fit them.

import type { PlanText } from '../compiler/compiled.js';
import { type ReadEnvironment, readEnvironment } from '../kit/commands/environment.js';
import type { Texts } from '../kit/texts.js';
import type { Scorers } from '../scoring/score-trial.js';
import { usesAny } from '../scoring/scorer.js';
import type { Fields } from '../syntax/fields.js';
import type { Variant } from './variants.js';

/** If it has errors, the plans get an empty one, so that they do not repeat them. */
export function readStudyEnvironment(fields: Fields, { sources }: PlanText, texts: Texts): ReadEnvironment | undefined {
  const { errorCount } = fields.diagnostics;
  const environment = readEnvironment(fields.get('environment'), fields.each('tasks')[0], sources.folder, texts);
  if (environment && fields.diagnostics.errorCount > errorCount) return { ...environment, text: '(environment)' };
  return environment;
}

export function checkEnvironmentUse(fields: Fields, variants: Variant[], scorers: Scorers): void {
  const scorer = scorers.list.find(({ method }) => method.inEnvironment);
  const place = fields.each('environment')[0] ?? fields.each('tasks')[0];
  const bare = scorer && variants.find(({ compiled }) => !compiled.plan.environment);
  if (bare)
    fields.error(
      `The scorer ${scorer.name} runs (in environment), and the variant ${bare.name} has none. Add (environment …) to the study.`,
    );
  if (variants.some(({ compiled }) => compiled.plan.environment)) warnOfBlindCommands(fields, scorers);
  const idle = variants.find(({ compiled }) => !compiled.plan.needs.actsInEnvironment);
  if (place && idle)
    fields.diagnostics.warn(
      place.form,
      `No agent of ${idle.name} acts in this. Give an actor (tools bash), or a program (in environment).`,
    );
}

/** Outside the environment, a command has only its templates to learn of a trial from. */
function warnOfBlindCommands(fields: Fields, { list }: Scorers): void {
  for (const scorer of list) {
    const { runs, inEnvironment } = scorer.method;
    if (runs !== 'command' || inEnvironment || usesAny(scorer, ['output', 'reply', 'result', 'transcript'])) continue;
    const field = fields.each('scorer').find(({ values }) => values[0]?.text === scorer.name) ?? fields;
    fields.diagnostics.warn(
      field.form,
      `The scorer ${scorer.name} runs outside the environment and never uses {{ output }}, so it sees nothing that the agents did. Add (in environment) to its command.`,
    );
  }
}
