import type { Json } from '../base/json.js';
import { asText } from '../base/json.js';
import { clip } from '../base/text.js';
import type { HookTools, ReturnShape } from '../effects/kinds/hook.js';
import { callHook } from '../effects/kinds/hook.js';
import type { Definition } from '../kit/definition.js';
import type { Field } from '../syntax/fields.js';
import type { Method, Scored, TranscriptEntry } from './method.js';
import { ANSWER_CHARACTERS, WHOLE_RUN } from './method.js';

type Returned = number | boolean | { score: number | boolean; answer?: Json; reason?: string };

/** For a scorer's `score-file`. `Known` narrows what you know more of, such as `{ output: string }`. */
export type ScoreHook<Known = unknown> = (
  scored: Omit<Scored & { transcript: TranscriptEntry[] }, keyof Known> & Known & Pick<HookTools, 'ask'>,
) => Returned | Promise<Returned>;

/** With what sim-agent notes of the call. */
type Journalled = number | boolean | (Exclude<Returned, number | boolean> & { readsResult?: true });

const RETURNED: ReturnShape<Journalled> = {
  expected: 'a number or a boolean, or {score, answer, reason}',
  schema(z) {
    const score = z.union([z.number(), z.boolean()]);
    return z.union([
      score,
      z.strictObject({ score, answer: z.optional(z.custom<Json>()), reason: z.optional(z.string()) }),
    ]);
  },
};

export function hookMethod(field: Field, definition: Definition): Method {
  const hook = definition.hookAt(field, RETURNED);
  hook.annotate = (value, seen) =>
    WHOLE_RUN.some((name) => seen.has(name))
      ? { ...(typeof value === 'object' ? value : { score: value }), readsResult: true }
      : value;
  return {
    calls: hook.calls,
    isJudge: hook.calls > 0,
    runs: 'hook',
    seesBlank: true,
    hasAnyScale: true,
    readClass: asText,
    identifyAnswer: (answer) => answer.trim(),
    async score(scored, effects, { readTranscript }) {
      const returned = await callHook(effects(), hook, scored, { transcript: readTranscript });
      if (typeof returned !== 'object') return { score: Number(returned) };
      const { score, answer, reason, readsResult } = returned;
      return {
        score: Number(score),
        ...(answer !== undefined && { answer: clip(asText(answer), ANSWER_CHARACTERS) }),
        ...(reason !== undefined && { reason }),
        ...(readsResult && { readsResult }),
      };
    },
  };
}
