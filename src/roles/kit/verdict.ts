import { isObject, type JsonObject } from '../../base/json.js';
import type { Shape } from '../../runner/hook-call.js';
import type { JsonReply } from './json-call.js';
import { objectSchema } from './json-schema.js';

export type Verdict<Status extends string = string> = { status: Status; critique?: string | null };

export function verdictShape(statuses: string[]): Shape<Verdict> {
  return {
    expected: `{status: ${statuses.map((status) => `'${status}'`).join(' | ')}, critique?: string}`,
    accepts: (value): value is Verdict =>
      isObject(value) && statuses.includes(value.status as string) && typeof (value.critique ?? '') === 'string',
  };
}

export function verdictSchema(statuses: string[]): JsonObject {
  return objectSchema({ status: { type: 'string', enum: statuses }, critique: { type: 'string' } }, ['status']);
}

/** A garbled verdict is never `ok`. Its text is the best critique that there is. */
export function verdictIn({ reply, value }: JsonReply<Verdict>, otherwise: string): Verdict {
  return value ?? { status: otherwise, critique: reply.text };
}
