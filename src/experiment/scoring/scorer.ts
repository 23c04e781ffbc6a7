import { asText, type Json } from '../../base/json.js';
import type { Pattern } from '../../base/pattern.js';
import type { Score } from '../../journal/sweep-events.js';
import { commandCheck } from '../../roles/kit/command.js';
import { Definition, type Scope } from '../../roles/kit/definition.js';
import { withPrompt } from '../../roles/kit/prompt.js';
import { scoreCall } from '../../roles/kit/score-call.js';
import type { Effects } from '../../runner/effects.js';
import { callHook, type Hook, type Shape } from '../../runner/hook-call.js';
import { DEFAULT_LIMITS } from '../../runner/limits.js';
import type { RunResult } from '../../runner/result.js';
import type { Field } from '../../syntax/fields.js';
import type { Form } from '../../syntax/form.js';
import { matchMethod } from './match.js';

/** What a scorer sees. */
export type Scored = { output: Json; gold: Json; input: Json; result: RunResult };

/** For a scorer's `score-file`. `Known` narrows what you know more of, such as `{ output: string }`. */
export type ScoreHook<Known = unknown> = (
  scored: Omit<Scored, keyof Known> & Known,
) => number | boolean | Promise<number | boolean>;

export const SCORED_NAMES = ['output', 'gold', 'input', 'result'];

export interface Method {
  calls: number;
  /** Only a hook may give a blank output more than 0. */
  seesBlank?: boolean;
  problemWith?(gold: Json): string | undefined;
  score(scored: Scored, effects: () => Effects): Promise<number>;
}

const SCORE: Shape<number | boolean> = {
  expected: 'a number or a boolean',
  accepts: (value) => typeof value === 'number' || typeof value === 'boolean',
};

const METHODS: Record<string, (field: Field, definition: Definition, goldColumns: string[]) => Method> = {
  match: matchMethod,
  'score-file': (field, definition) => hookMethod(definition.hookAt(field, SCORE, false)),
  judge: judgeMethod,
  command(field, definition) {
    const check = commandCheck(field, definition);
    return { calls: 0, score: async (scored, effects) => Number((await check(scored, effects())).status === 'ok') };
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

  constructor(field: Field, scope: Scope, goldColumns: string[]) {
    this.name = field.at(0).word()?.text ?? '';
    if (!/^[\p{L}\p{M}\p{N}_.@-]{1,64}$/u.test(this.name))
      field.error('A scorer starts with its name, of letters and digits: (scorer NAME …).');
    const fields = field.fields(`The scorer ${this.name}`, 1);
    const definition = new Definition(this.name, fields, DEFAULT_LIMITS, scope);
    const methods = Object.entries(METHODS).flatMap(([kind, read]) =>
      fields.each(kind).map((given) => read(given, definition, goldColumns)),
    );
    if (methods.length !== 1)
      fields.error(
        `A scorer needs exactly one of ${Object.keys(METHODS)
          .map((kind) => `(${kind} …)`)
          .join(', ')}.`,
      );
    this.method = methods[0] ?? { calls: 0, score: async () => 0 };
    this.pattern = fields.get('extract')?.pattern();
    this.each = fields.get('each')?.word();
    fields.finish();
  }

  /** `drafts` are the outputs of the agent that `each` names. */
  async score(scored: Scored, drafts: Json[], effects: () => Effects): Promise<Score> {
    const last = this.extracted(scored.output);
    const score = await this.scoreOne({ ...scored, output: last ?? scored.output }, effects);
    if (!this.each) return { score, unextracted: last === undefined };
    const steps: number[] = [];
    for (const draft of drafts) {
      const [output, before] = [this.extracted(draft), steps.at(-1)];
      if (output === undefined && before !== undefined) steps.push(before);
      else if (asText(draft) === asText(scored.output)) steps.push(score);
      else steps.push(await this.scoreOne({ ...scored, output: output ?? draft }, () => effects().step('step')));
    }
    return { score, steps: steps.length > 0 ? steps : [score], unextracted: last === undefined };
  }

  private extracted(output: Json): Json | undefined {
    return this.pattern ? this.pattern.extract(asText(output)) : output;
  }

  private async scoreOne(scored: Scored, effects: () => Effects): Promise<number> {
    return this.method.seesBlank || asText(scored.output).trim() !== '' ? this.method.score(scored, effects) : 0;
  }
}

function hookMethod(hook: Hook<number | boolean>): Method {
  return {
    calls: 0,
    seesBlank: true,
    score: async (scored, effects) => Number(await callHook(effects(), hook, scored)),
  };
}

function judgeMethod(field: Field, definition: Definition): Method {
  if (field.values.length !== 2) field.error('Write a judge as (judge MODEL "TEMPLATE").');
  const template = definition.template(field.at(1));
  const { call, request } = scoreCall(definition, definition.model(field.at(0)));
  return {
    calls: call.calls,
    score: async (scored, effects) =>
      (await call.require(effects(), withPrompt(null, template.render(scored), request))).value.score,
  };
}
