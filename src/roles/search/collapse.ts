import type { Json, JsonObject } from '../../base/json.js';
import type { Effects } from '../../effects/effects.js';
import { askPerson } from '../../effects/kinds/person.js';
import type { Workspace } from '../../effects/kinds/workspace.js';
import type { Definition } from '../../kit/definition.js';
import { objectSchema } from '../../kit/json/json-schema.js';
import { withPrompt } from '../../kit/prompt.js';
import type { Field } from '../../syntax/fields.js';
import { SEARCH_NAMES } from './stages.js';
import type { SearchNode } from './tree.js';
import { summaryOf } from './tree.js';

type Finalist = { number: number; score: number | null; steps: Json[]; patch: string };

export type Collapsed = {
  finalists: Finalist[];
  /** The number of the finalist that was picked, from 1. */
  chosen: number | null;
  applied: boolean;
  /** The files that changed meanwhile. */
  conflicts: string[];
};

interface Collapse {
  calls: number;
  /** Gives a finalist's number, or null for none. */
  choose(finalists: Finalist[], context: JsonObject, effects: Effects): Promise<number | null>;
}

const MAX_FINALISTS = 5;

const CHOOSERS: Record<string, Collapse['choose']> = {
  auto: async () => 1,
  never: async () => null,
  async ask(finalists, _context, effects) {
    const numbers = finalists.map(({ number }) => String(number));
    const shown = finalists.map(
      ({ number, score, steps, patch }) =>
        `Finalist ${number}, score ${score}: ${steps.map(summaryOf).join('; ')}\n${patch}`,
    );
    const answer = await askPerson(effects, `${shown.join('\n')}\nApply which one?`, [...numbers, 'none']);
    return answer !== null && numbers.includes(answer) ? Number(answer) : null;
  },
};

export function collapseOf(field: Field | undefined, definition: Definition): Collapse {
  if (field?.values[0]?.kind !== 'list')
    return { calls: 0, choose: CHOOSERS[field?.choice(Object.keys(CHOOSERS)) ?? 'ask'] as Collapse['choose'] };
  const fields = field.fields('(collapse …)');
  const by = fields.require('by') ?? field;
  fields.finish();
  if (by.values.length !== 2) by.error('Write it as (collapse (by MODEL "TEMPLATE")).');
  const model = definition.model(by.at(0));
  const template = definition.template(by.at(1), [...SEARCH_NAMES, 'finalists']);
  const request = definition.scope.texts.get('collapseChoice');
  const calls = Array.from({ length: MAX_FINALISTS }, (_, at) =>
    definition.jsonCall<{ choice: number }>(
      objectSchema({ choice: { type: 'integer', minimum: 1, maximum: at + 1 } }),
      model,
      { soleField: 'choice' },
    ),
  );
  return {
    calls: calls[0]?.calls ?? 1,
    async choose(finalists, context, effects) {
      const asked = withPrompt(
        null,
        template.renderPrompt({ ...context, finalists }),
        request({ count: finalists.length }),
      );
      return (await calls[finalists.length - 1]?.require(effects, asked, finalists))?.choice ?? null;
    },
  };
}

/** Journals each finalist's patch, has one picked, and applies that. */
export async function collapse(
  { choose }: Collapse,
  workspace: Workspace,
  best: SearchNode[],
  context: JsonObject,
  effects: Effects,
): Promise<Collapsed> {
  const finalists: Finalist[] = [];
  for (const { score, steps, edits } of best.slice(0, MAX_FINALISTS))
    finalists.push({ number: finalists.length + 1, score, steps, patch: await workspace.patch(effects, edits) });
  const chosen = await choose(finalists, context, effects);
  const node = chosen === null ? undefined : best[chosen - 1];
  const { applied, conflicts } = node ? await workspace.apply(effects, node.edits) : { applied: false, conflicts: [] };
  if (conflicts.length > 0) effects.taint('collapse_refused');
  return { finalists, chosen, applied, conflicts };
}
