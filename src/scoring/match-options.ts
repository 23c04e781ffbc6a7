import type { MathRules } from '../replies/algebra/rules.js';
import type { Tolerance } from '../replies/answers/closeness.js';
import type { Field, Fields } from '../syntax/fields.js';
import { numberIn } from '../syntax/form.js';

/** A match's options may stand inside `(match KIND …)` or beside it. */
export class MatchOptions {
  private readonly inner: Fields;

  constructor(
    field: Field,
    kind: string,
    private readonly outer: Fields,
  ) {
    this.inner = field.fields(`(match ${kind})`, 1);
  }

  get(name: string): Field | undefined {
    const [inside, beside] = [this.inner.get(name), this.outer.get(name)];
    if (inside && beside) beside.error(`(${name} …) is repeated. Keep one.`);
    return inside ?? beside;
  }

  finish(): void {
    this.inner.finish();
  }

  /** `(rounded false)` is a tolerance too, since it says that a rounded answer is plainly wrong. */
  parseTolerance(): Tolerance | undefined {
    const within = this.get('within');
    const rounded = this.get('rounded')?.boolean();
    if (!within && rounded === undefined) return undefined;
    return { ...(within && parseDistance(within)), ...(rounded !== undefined && { rounded }) };
  }

  parseMathRules(): MathRules {
    const tolerance = this.parseTolerance();
    return {
      ...(tolerance && { tolerance }),
      ...(this.get('form')?.choice(['simplest']) && { isSimplest: true }),
      ...(this.get('up-to')?.choice(['constant']) && { isUpToConstant: true }),
    };
  }
}

function parseDistance(field: Field): Tolerance | undefined {
  const text = field.values.map((form) => (form.kind === 'list' ? '?' : form.text)).join(' ');
  const size = numberIn(text.replace(/ ?%$/, ''));
  if (size === undefined || !Number.isFinite(size) || size < 0)
    return field.error('Write a distance from the gold, like (within 0.01), or a share of it, like (within 0.2%).');
  return text.endsWith('%') ? { relative: size / 100 } : { absolute: size };
}
