import type { Json } from '../../base/json.js';
import type { Effects } from '../../effects/effects.js';
import type { Behaviour, Context, Made, Move } from '../../plan/plan.js';
import { countSamplesToGo } from '../../stats/stopping.js';
import type { Definition } from '../definition.js';
import { ANY_VALUE, countAsks, evaluate } from '../prompt.js';
import { Template } from '../templates/template.js';
import { MAX_TRIES, readItems } from './items.js';
import { readStopping, sampleUntilAgreed } from './samples.js';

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
  const stopping = readStopping(definition);
  const attempt = tryOf(items ? ['item', 'index', ...(items.isInOrder ? ['previous'] : [])] : []);
  const tries = (items?.max ?? 1) * (samples ?? 1);
  const mayOverlap = !attempt.isSerial;
  // Which replies were cut off is known only to an item whose turn it is, and stopping depends on that.
  const itemsMayOverlap = mayOverlap && !items?.isInOrder && !stopping;
  const sampled = async (context: Context, effects: Effects): Promise<Made> => {
    const draw = (count: number): Promise<Made[]> =>
      effects.asManyAsFit('sample', count, (branch) => attempt.run(context, branch), mayOverlap);
    if (samples === undefined) return (await draw(1))[0] ?? { output: null };
    return listTogether(
      await (stopping ? sampleUntilAgreed(stopping, samples, context, effects, draw) : draw(samples)),
    );
  };
  const sureTries = stopping ? countSamplesToGo([], stopping.confidence, tries) : tries;
  return {
    handles: 'makes',
    moves: [DONE],
    calls: (items?.asks ?? 0) + tries * attempt.calls,
    drafts: tries * attempt.drafts,
    toolCalls: attempt.toolCalls && tries * attempt.toolCalls,
    firstCalls: attempt.firstCallId && !items ? { id: attempt.firstCallId, count: sureTries } : undefined,
    samples: items || stopping ? undefined : tries,
    async activate(context, effects) {
      if (!items) return { move: DONE, ...(await sampled(context, effects)) };
      const list = await items.list(context, effects);
      const previous: Json[] = [];
      const each = async (branch: Effects, index: number): Promise<Made> => {
        const own = { item: list[index] ?? null, index, ...(items.isInOrder && { previous: [...previous] }) };
        const made = await sampled({ ...context, ...own }, branch);
        previous.push(made.output);
        return made;
      };
      return { move: DONE, ...listTogether(await effects.asManyAsFit('item', list.length, each, itemsMayOverlap)) };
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
