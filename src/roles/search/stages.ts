import { type Json, type JsonObject, roundFloatNoise } from '../../base/json.js';
import type { Effects } from '../../effects/effects.js';
import type { Tree } from '../../effects/kinds/command.js';
import { callHook, type ReturnShape } from '../../effects/kinds/hook.js';
import { callModel, ModelConfig } from '../../effects/kinds/model.js';
import { readCheck } from '../../kit/commands/check.js';
import type { Definition } from '../../kit/definition.js';
import { objectSchema } from '../../kit/json/json-schema.js';
import { scoreCall } from '../../kit/json/score-call.js';
import { type Verdict, verdictShape } from '../../kit/json/verdict.js';
import { ANY_LIST, countAsks, opening, TEXT, withPrompt } from '../../kit/prompt.js';
import { Template } from '../../kit/templates/template.js';
import type { Conversation } from '../../models/conversation.js';
import type { Model } from '../../models/model.js';
import type { Field, Fields } from '../../syntax/fields.js';
import { EDIT_STEP_SCHEMA } from './edits.js';
import { MAX_NODES } from './strategies.js';

interface SearchStage<Value> {
  calls: number;
  run(context: JsonObject, effects: Effects, tree: () => Tree | undefined): Promise<Value>;
}

/** A stage whose template goes to a model. */
interface Asking {
  model: Model;
  samples: number | undefined;
  asks: number;
  put(context: JsonObject, effects: Effects, request?: string): Promise<Conversation>;
}

export const SEARCH_NAMES = ['steps', 'failures', 'files', 'precedents'];

const DEFAULT_WIDTH = 8;
const LIST: ReturnShape<Json[]> = { ...ANY_LIST, expected: 'a list of steps' };
const NUMBER: ReturnShape<number> = { expected: 'a finite number', schema: (z) => z.number() };
const BOOLEAN: ReturnShape<boolean> = { expected: 'true or false', schema: (z) => z.boolean() };

/** A reply that is not valid proposes nothing, since one bad branch should not end a search. */
export function proposeStage(definition: Definition, editsFiles: boolean): SearchStage<Json[]> & { width: number } {
  const given = definition.fields.get('width')?.integer(1, MAX_NODES);
  if (!definition.has('propose'))
    definition.fields.error('A search needs (propose "…") or (propose-file "…"). Add one.');
  const stage = readStage(definition, 'propose', LIST);
  if (!stage || 'run' in stage) return { calls: 0, run: async () => [], ...stage, width: given ?? DEFAULT_WIDTH };

  const { model, samples, asks, put } = stage;
  const width = Math.min(given ?? samples ?? DEFAULT_WIDTH, samples ?? MAX_NODES);
  const { texts } = definition.scope;
  if (samples === undefined) {
    const schema = objectSchema({
      steps: { type: 'array', items: editsFiles ? EDIT_STEP_SCHEMA : { type: 'string' } },
    });
    const request = texts.get(editsFiles ? 'searchEdits' : 'searchSteps')();
    const call = definition.jsonCall<{ steps: Json[] }>(schema, model, { soleField: 'steps', instruction: request });
    return {
      width,
      calls: asks + call.calls,
      run: async (context, effects) =>
        (await call.attempt(effects, await put(context, effects, request))).value?.steps ?? [],
    };
  }
  const request = editsFiles ? texts.get('searchEdit')() : undefined;
  const call = editsFiles ? definition.jsonCall(EDIT_STEP_SCHEMA, model, { instruction: request }) : undefined;
  const config = new ModelConfig(model);
  return {
    width,
    calls: asks + width * (call?.calls ?? 1),
    async run(context, effects) {
      const asked = await put(context, effects, request);
      const steps = await effects.all('sample', width, async (branch) =>
        call ? (await call.attempt(branch, asked)).value : (await callModel(branch, config, asked)).text.trim(),
      );
      return steps.flatMap((step) => (step ? [step] : []));
    },
  };
}

/** Gives null if no reply is valid. */
export function scoreStage(definition: Definition): SearchStage<number | null> | undefined {
  const stage = readStage(definition, 'score', NUMBER);
  if (!stage || 'run' in stage) return stage;
  const { model, samples = 1, asks, put } = stage;
  const { call, request } = scoreCall(definition, model);
  return {
    calls: asks + samples * call.calls,
    async run(context, effects) {
      const asked = await put(context, effects, request);
      const scores = (
        await effects.all('sample', samples, (branch) => call.attempt(branch, asked, context.steps))
      ).flatMap(({ value }) => value?.score ?? []);
      return scores.length > 0 ? roundFloatNoise(scores.reduce((sum, score) => sum + score) / scores.length) : null;
    },
  };
}

export function verifyStage(definition: Definition): SearchStage<Verdict> | undefined {
  return checkStage(definition, 'verify', verdictShape(['ok', 'fail']), (verdict) => verdict);
}

export function goalStage(definition: Definition): SearchStage<boolean> | undefined {
  return checkStage(definition, 'goal', BOOLEAN, ({ status }) => status === 'ok');
}

function checkStage<Value extends Json>(
  definition: Definition,
  name: string,
  shape: ReturnShape<Value>,
  read: (verdict: Verdict) => Value,
): SearchStage<Value> | undefined {
  const hook = definition.hook(`${name}-file`, shape);
  const inline = definition.fields.get(name);
  if (inline && hook) inline.error(`(${name} …) and (${name}-file …) cannot both stand here. Keep one.`);
  if (hook) return { calls: hook.calls, run: (context, effects) => callHook(effects, hook, context) };
  const fields = inline?.fields(`(${name} …)`);
  const check = fields && readCheck(fields, definition, SEARCH_NAMES);
  if (!check) fields?.error(`(${name} …) needs (command …) or (tests …). Add one.`);
  if (check?.inEnvironment)
    fields?.error('A search tries many branches, and an environment has one state. Remove (in environment).');
  fields?.finish();
  return check && { calls: 0, run: async (context, effects, tree) => read(await check(context, effects, tree())) };
}

function readStage<Value extends Json>(
  definition: Definition,
  name: string,
  shape: ReturnShape<Value>,
): SearchStage<Value> | Asking | undefined {
  const field = definition.fields.get(name) ?? definition.fields.get(`${name}-file`);
  const stage = definition.templateOrHook(name, shape, SEARCH_NAMES, definition.fields, true);
  if (!field || !stage) return undefined;
  const options = field.fields(`(${field.name} …)`, 1);
  const read =
    stage instanceof Template
      ? asking(definition, stage, options)
      : { calls: stage.calls, run: (context: JsonObject, effects: Effects) => callHook(effects, stage, context) };
  options.finish();
  return read;
}

function asking(definition: Definition, template: Template, options: Fields): Asking {
  const model = definition.model(options.get('model'));
  const samplesField: Field | undefined = options.get('samples');
  const samples = samplesField?.integer(1, MAX_NODES);
  if (samplesField && (samples ?? 1) > 1) definition.warnIfNotRandom(samplesField, model);
  const system = definition.templateOrHook('system', TEXT, SEARCH_NAMES, options);
  return {
    model,
    samples,
    asks: countAsks(system),
    put: async (context, effects, request) =>
      withPrompt(await opening(system, context, effects), template.renderPrompt(context), request),
  };
}
