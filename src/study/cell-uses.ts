// A row that a template cannot render would score 0, and one that it tests wrongly would get another prompt.

import { isObject, type Json } from '../base/json.js';
import { oneLine } from '../base/text.js';
import { findQuestion } from '../kit/templates/question.js';
import type { Template } from '../kit/templates/template.js';
import type { Row } from '../records/rows/row.js';
import type { Diagnostics } from '../syntax/diagnostics.js';
import { booleanIn, numberIn } from '../syntax/form.js';

type Need = Template['needs'][number];

/** Finds the cells that some rows lack, of those that every run needs. A column that all lack is reported elsewhere. */
export class MissingCells {
  private readonly needs: Need[];
  private readonly met = new Set<Need>();
  private readonly firstLacking = new Map<Need, Row['id']>();

  constructor(templates: Template[]) {
    this.needs = templates
      .flatMap(({ needs }) => needs)
      .filter(({ name, member, asksQuestion }) => name === 'input' && (member ? member !== 'size' : asksQuestion));
  }

  add({ id, input }: Row): void {
    if (!isObject(input)) return;
    for (const need of this.needs) {
      if (need.member ? Object.hasOwn(input, need.member) : findQuestion(input) !== undefined) this.met.add(need);
      else if (!this.firstLacking.has(need)) this.firstLacking.set(need, id);
    }
  }

  report(diagnostics: Diagnostics, source: string): void {
    for (const [need, id] of this.firstLacking) {
      const cure = need.member ? 'Fill it in, or test for it with {% if %}' : 'Fill it in, or remove the row';
      if (this.met.has(need))
        diagnostics.error(need.place, `The row ${id} of ${source} has no ${need.member ?? 'question'}. ${cure}.`);
    }
  }
}

/** A condition that takes a column for true or false, or holds it to a `literal` that is no text. */
export type TypedTest = { column: string; literal: string | undefined };

const CONDITION = /\{%-?\s*(?:if|elsif|unless)\s([^%]*?)-?%\}/g;
const TYPED_TEST = /^(?:not\s+)?input\.([\w-]+)(?:\s*[=!]=\s*(true|false|nil|null|-?[\d.]+))?$/;

export function listTypedTests(templates: Template[]): TypedTest[] {
  return templates
    .flatMap(({ text }) => [...text.matchAll(CONDITION)])
    .flatMap(([, condition = '']) => condition.split(/\s(?:and|or)\s/))
    .flatMap((test) => {
      const [, column, literal] = TYPED_TEST.exec(test.trim()) ?? [];
      return column === undefined ? [] : [{ column, literal }];
    });
}

/** A table's cells are text, and to a template all text is true and none equals a number. The same row in JSON would differ. */
export function findTypedTestProblem(tests: TypedTest[], input: Json): string | undefined {
  for (const { column, literal } of tests) {
    const cell = isObject(input) ? input[column] : undefined;
    if (typeof cell !== 'string' || !isMistaken(cell.trim(), literal)) continue;
    const cure = cell.trim() === '' ? `input.${column} != blank` : `input.${column} == "${oneLine(cell, 40)}"`;
    const mistake = literal === undefined ? 'takes for true' : `does not take for ${literal}`;
    return `${column} is the text "${oneLine(cell, 40)}", which a condition in a template ${mistake}. The cells of a table are text, so test it as in {% if ${cure} %}.`;
  }
  return undefined;
}

function isMistaken(cell: string, literal: string | undefined): boolean {
  if (literal === undefined) return cell === '' || booleanIn(cell) === false;
  if (literal === 'nil' || literal === 'null') return cell === '';
  return (booleanIn(cell) ?? numberIn(cell)) === (booleanIn(literal) ?? Number(literal));
}
