import type { Json } from '../base/json.js';
import type { Effects } from '../effects/effects.js';
import type { Behaviour, Context, Made, Move } from '../plan/plan.js';
import type { Definition } from './definition.js';
import { MAX_TRIES, readItems } from './items.js';
import { ANY_VALUE, countAsks, evaluate } from './prompt.js';
import { Template } from './template.js';

/** One independent try at an output. */
export interface Try {
  calls: number;
  drafts: number;
  toolCalls?: number;
  /** The same for two tries that are sure to begin with the same request. */
  firstCallId?: string;
  /** Its tries go one after the other, whatever the jobs. */
  isSerial?: boolean;
  run(context: Context, effects: Effects): Promise<Made>;
}

const DONE: Move = { verdict: 'done', route: 'send-to' };

/** An agent that makes one try, or one for each of its `samples` and each item of its `for-each`. */
export function repeated(definition: Definition, tryOf: (names: string[]) => Try): Behaviour {
  definition.route('send-to');
  const items = readItems(definition);
  const samples = definition.fields.get('samples')?.integer(1, MAX_TRIES);
  const attempt = tryOf(items ? ['item', 'index'] : []);
  const tries = (items?.max ?? 1) * (samples ?? 1);
  const mayOverlap = !attempt.isSerial;
  const sampled = async (context: Context, effects: Effects): Promise<Made> => {
    const made = await effects.asManyAsFit(
      'sample',
      samples ?? 1,
      (branch) => attempt.run(context, branch),
      mayOverlap,
    );
    return samples === undefined ? (made[0] ?? { output: null }) : listTogether(made);
  };
  return {
    handles: 'makes',
    moves: [DONE],
    calls: (items?.asks ?? 0) + tries * attempt.calls,
    drafts: tries * attempt.drafts,
    toolCalls: attempt.toolCalls && tries * attempt.toolCalls,
    firstCalls: attempt.firstCallId && !items ? { id: attempt.firstCallId, count: tries } : undefined,
    async activate(context, effects) {
      if (!items) return { move: DONE, ...(await sampled(context, effects)) };
      const contexts = (await items.list(context, effects)).map((item, index) => ({ ...context, item, index }));
      const each = (branch: Effects, index: number): Promise<Made> => sampled(contexts[index] as Context, branch);
      return { move: DONE, ...listTogether(await effects.asManyAsFit('item', contexts.length, each, mayOverlap)) };
    },
  };
}

function listTogether(tries: Made[]): Made {
  const list = (field: keyof Made): Json[] => tries.map((made) => made[field] ?? null);
  const hasDetails = tries.some(({ details }) => details !== undefined);
  return { output: list('output'), source: list('source'), details: hasDetails ? list('details') : undefined };
}

/** An agent that hands `(input "TEMPLATE")`, or else the run's input, to a plan or a program. */
export function delegating(
  definition: Definition,
  delegate: Pick<Try, 'calls' | 'toolCalls'> & { run(input: Json, context: Context, effects: Effects): Promise<Made> },
): Behaviour {
  const behaviour = repeated(definition, (names) => {
    const input = definition.templateOrHook('input', ANY_VALUE, names);
    if (input instanceof Template) input.asText(definition.fields.diagnostics);
    return {
      calls: countAsks(input) + delegate.calls,
      toolCalls: delegate.toolCalls,
      drafts: 1,
      // Its own calls may overlap already, and their order in the digest has to be settled before the next try's.
      isSerial: true,
      async run(context, effects) {
        const made = await delegate.run(
          input ? await evaluate(input, context, effects) : context.input,
          context,
          effects,
        );
        effects.noteDraft(made.output);
        return made;
      },
    };
  });
  return { ...behaviour, promptFields: ['input'], passesInputOn: !definition.has('input') };
}
