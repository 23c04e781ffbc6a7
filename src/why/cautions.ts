// What a user has to know before trusting a `why`, or letting it make any call.

import type { Compiled } from '../compiler/compiled.js';
import type { DescribedScorer } from '../journal/schemas/score-shapes.js';
import { modelString } from '../models/model.js';
import { hasOutputLabels } from '../records/labels/label-book.js';
import { listInWords } from '../report/figures.js';

export function warnOfLabels(scorer: DescribedScorer | undefined): string[] {
  return scorer && hasOutputLabels(scorer)
    ? [
        `This goes by ${scorer.name} alone, with its errors. Its labels are for the sweep's outputs, and correct nothing here.`,
      ]
    : [];
}

/** Such a model gives every rerun the reply that it gave the trial. */
export function warnOfRepeats({ plan, declared }: Compiled): string[] {
  const names = new Set(plan.models.filter(({ options }) => options.temperature === 0).map(modelString));
  const pickers = [...declared].flatMap(([name, { definition }]) =>
    definition.fields.has('pick-by') ? `The pick of ${name}` : [],
  );
  return [...names, ...pickers].map(
    (name) =>
      `${name} is at temperature 0, so it may only repeat itself, and reruns then cannot show a fault in its calls. Sweep again with a model that samples, or try --upgrade.`,
  );
}

/** A sandbox and an environment have no way out. A program, a server and a tool's hook do. */
export function warnOfOutsideEffects(compiled: Compiled): string[] {
  const { programFolders, servers } = compiled.plan.needs;
  const acting = [
    ...(programFolders.length > 0 ? ['a program'] : []),
    ...new Set(servers.map(({ server }) => `the MCP server ${server.name}`)),
    ...(hasHookTools(compiled) ? ["a tool's hook"] : []),
  ];
  if (acting.length === 0) return [];
  return [
    `This plan has ${listInWords(acting)}. Whatever that does outside its own folder, like sending a message, is done again in every rerun.`,
  ];
}

function hasHookTools({ declared, inner }: Compiled): boolean {
  return [...declared.values()].some(({ definition }) => definition.scope.tools.hasHooks) || inner.some(hasHookTools);
}
