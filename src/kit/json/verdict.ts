import type { JsonObject } from '../../base/json.js';
import type { ReturnShape } from '../../effects/kinds/hook.js';
import type { JsonReply } from './json-call.js';
import { objectSchema } from './json-schema.js';

export type Verdict<Status extends string = string> = { status: Status; critique?: string | null };

export function verdictShape(statuses: string[]): ReturnShape<Verdict> {
  return {
    expected: `{status: ${statuses.map((status) => `'${status}'`).join(' | ')}, critique?: string}`,
    schema: (z) => z.object({ status: z.enum(statuses), critique: z.nullish(z.string()) }),
  };
}

export function verdictSchema(statuses: string[]): JsonObject {
  return objectSchema({ status: { type: 'string', enum: statuses }, critique: { type: 'string' } }, ['status']);
}

/** A garbled verdict is never `ok`. Its text is the best critique that there is. */
export function readVerdict({ reply, value }: JsonReply<Verdict>, otherwise: string): Verdict {
  return value ?? { status: otherwise, critique: reply.text };
}
