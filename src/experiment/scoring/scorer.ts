import { asText, type Json } from '../../base/json.js';
import type { Pattern } from '../../base/pattern.js';
import type { Effects } from '../../effects/effects.js';
import { callHook, type Hook, type ReturnShape } from '../../effects/kinds/hook.js';
import type { Score } from '../../journal/sweep-events.js';
import type { Limits } from '../../plan/limits.js';
import type { AnswerSource } from '../../replies/answers/answer.js';
import { commandCheck } from '../../roles/kit/command.js';
import { Definition, type Scope } from '../../roles/kit/definition.js';
import { withPrompt } from '../../roles/kit/prompt.js';
import { scoreCall } from '../../roles/kit/score-call.js';
import type { Field } from '../../syntax/fields.js';
import type { Form } from '../../syntax/form.js';
import { matchMethod } from './match.js';
import type { Method, Scored, Setting } from './method.js';

/** For a scorer's `score-file`. `Known` narrows what you know more of, such as `{ output: string }`. */
export type ScoreHook<Known = unknown> = (
  scored: Omit<Scored, keyof Known> & Known,
) => number | boolean | Promise<number | boolean>;

export const SCORED_NAMES = ['output', 'gold', 'input', 'result'];

/** What was observed while a trial ran. */
export interface Seen {
  /** Each output of the agents that scorers follow. */
  drafts: Map<string, Json[]>;
  /** The trimmed text of each reply that was cut off. */
  cutOff: Set<string>;
}

const SCORE: ReturnShape<number | boolean> = {
  expected: 'a number or a boolean',
  schema: (z) => z.union([z.number(), z.boolean()]),
};

const METHODS: Record<string, (field: Field, definition: Definition, setting: Setting) => Method> = {
  match: matchMethod,
  'score-file': (field, definition) => hookMethod(definition.hookAt(field, SCORE, false)),
  judge: judgeMethod,
  command(field, definition) {
    const check = commandCheck(field, definition);
    return {
      calls: 0,
      score: async (scored, effects) => ({ score: Number((await check(scored, effects())).status === 'ok') }),
    };
  },
};

export type Scorer = Pick<DeclaredScorer, 'name' | 'each' | 'score'> & { method: Omit<Method, 'score'> };

/** Whether all of a scenario's expectations hold. */
export const PASSED: Scorer = {
  name: 'passed',
  each: undefined,
  method: { calls: 0 },
  score: async ({ result }) => ({ score: Number(result.scenario?.passed === true), unextracted: false }),
};

export class DeclaredScorer {
  readonly name: string;
  /** The agent whose every output is scored too. */
  readonly each: Form | undefined;
  readonly method: Method;
  private readonly pattern: Pattern | undefined;

  constructor(field: Field, scope: Scope, setting: Setting & { limits: Limits }) {
    this.name = field.at(0).word()?.text ?? '';
    if (!/^[\p{L}\p{M}\p{N}_.@-]{1,64}$/u.test(this.name))
      field.error('A scorer starts with its name, of letters and digits: (scorer NAME …).');
    const fields = field.fields(`The scorer ${this.name}`, 1);
    const definition = new Definition(this.name, fields, setting.limits, scope);
    const methods = Object.entries(METHODS).flatMap(([kind, read]) =>
      fields.each(kind).map((given) => read(given, definition, setting)),
    );
    if (methods.length !== 1)
      fields.error(
        `A scorer needs exactly one of ${Object.keys(METHODS)
          .map((kind) => `(${kind} …)`)
          .join(', ')}.`,
      );
    this.method = methods[0] ?? { calls: 0, score: async () => ({ score: 0 }) };
    this.pattern = fields.get('extract')?.pattern();
    this.each = fields.get('each')?.word();
    fields.finish();
  }

  async score(scored: Scored, { drafts, cutOff }: Seen, effects: () => Effects): Promise<Score> {
    const last = await this.scoreOne(scored, cutOff, effects);
    if (!this.each) return last;
    const steps: number[] = [];
    for (const output of drafts.get(this.each.text) ?? []) {
      const before = steps.at(-1);
      // A draft that states no answer leaves the one before it standing.
      if (before !== undefined && this.extracted(output) === null) steps.push(before);
      else if (asText(output) === asText(scored.output)) steps.push(last.score);
      else steps.push((await this.scoreOne({ ...scored, output }, cutOff, () => effects().step('step'))).score);
    }
    return { ...last, steps: steps.length > 0 ? steps : [last.score] };
  }

  private extracted(output: Json): AnswerSource['extracted'] {
    return this.pattern && (this.pattern.extract(asText(output)) ?? null);
  }

  private async scoreOne(scored: Scored, cutOff: Seen['cutOff'], effects: () => Effects): Promise<Score> {
    const { output, input } = scored;
    const extracted = this.extracted(output);
    const unextracted = extracted === null;
    if (!this.method.seesBlank && asText(output).trim() === '') return { score: 0, unextracted };
    const end = Array.isArray(output) ? output.at(-1) : output;
    const source = { output, input, extracted, isCutOff: cutOff.has(asText(end).trim()) };
    return { ...(await this.method.score({ ...scored, output: extracted ?? output }, effects, source)), unextracted };
  }
}

function hookMethod(hook: Hook<number | boolean>): Method {
  return {
    calls: 0,
    seesBlank: true,
    score: async (scored, effects) => ({ score: Number(await callHook(effects(), hook, scored)) }),
  };
}

function judgeMethod(field: Field, definition: Definition): Method {
  if (field.values.length !== 2) field.error('Write a judge as (judge MODEL "TEMPLATE").');
  const template = definition.template(field.at(1));
  const { call, request } = scoreCall(definition, definition.model(field.at(0)));
  return {
    calls: call.calls,
    template,
    score: async (scored, effects) => ({
      score: (await call.require(effects(), withPrompt(null, template.render(scored), request), scored.output)).score,
    }),
  };
}
