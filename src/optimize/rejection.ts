import type { Compiled } from '../compiler/compiled.js';
import type { PlanEdit } from '../journal/schemas/sweep-events.js';
import type { Use } from '../kit/templates/template.js';
import type { Study } from '../study/study.js';
import type { Variant } from '../study/variants.js';
import { PlanError } from '../syntax/diagnostics.js';
import { withParams } from '../syntax/edit.js';
import { compileEdit, editOfVariant } from './edits.js';
import { newReach, newSpending } from './reach.js';
import { readSettings } from './settings.js';

/** Why a child is not to be run. */
export class Rejection extends Error {}

/** Compiles a child, and throws a `Rejection` if it is unsound, or reaches or spends more than the plan that it comes from. */
export function compileChild(study: Study, edit: PlanEdit, from?: { text: string; compiled: Compiled }): Compiled {
  try {
    reject(from && newReach([from.text], edit.text));
    const compiled = compileEdit(study, edit);
    reject(from && newSpending(from.compiled, compiled));
    return compiled;
  } catch (error) {
    if (!(error instanceof PlanError)) throw error;
    // The reason enters the digest, so it has no path of this machine.
    const { message = '', line } = error.diagnostics.find(({ severity }) => severity === 'error') ?? {};
    throw new Rejection(`it does not compile, at line ${line}: ${message.replace(/\.$/, '')}`);
  }
}

function reject(problem: string | undefined): void {
  if (problem !== undefined) throw new Rejection(problem);
}

export function lostVariable(before: Use[], after: Use[]): string | undefined {
  const lost = before.find(
    (use) => !after.some(({ path, isCondition }) => path === use.path && (use.isCondition || !isCondition)),
  );
  return lost && `it loses the variable {{ ${lost.path} }}`;
}

/** A rewritten plan may change who sends what, but it has to show the task. */
export function inputUsesOf({ declared }: Compiled): Use[] {
  const templates = [...declared.values()].flatMap(({ definition }) => definition.templates);
  return templates.flatMap(({ uses }) => uses).filter(({ name }) => name === 'input');
}

/** A worker holds a child to its own copy of the study, so that whoever can write to the queue cannot make it run new code. */
export function compileForWorker(study: Study, edit: PlanEdit): Compiled {
  const variant = study.variants[edit.variant] as Variant;
  const { text } = editOfVariant(variant, edit.variant);
  const { changes } = readSettings(study);
  // The values of (vary …) are the user's own, so the variant with any of them counts as the parent.
  const varied = changes.flatMap((change) =>
    change.kind === 'vary' ? change.values.map((value) => withParams(text, { [change.param]: value })) : [],
  );
  reject(newReach([text, ...varied], edit.text));
  return compileChild(study, edit);
}
