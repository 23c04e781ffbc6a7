// What going on from a record could do to the user, in lines for a refusal.

import { resolve } from 'node:path';
import type { Compiled } from '../../compiler/compiled.js';
import type { Reach } from '../../compiler/reach.js';
import { describeReach, listPlanReach } from '../../compiler/reach.js';
import { hasListPrice } from '../../models/cost/prices.js';
import { addressOf, isRemote } from '../../models/hosts/hosts.js';
import type { Model } from '../../models/model.js';
import { modelString } from '../../models/model.js';
import type { Needs } from '../../plan/plan.js';
import type { Sources } from '../../syntax/sources.js';

export function listPlanRisks(compiled: Compiled, isOwn: boolean): string[] {
  const { plan, sources } = compiled;
  return [
    ...listCodeAndKeys(listPlanReach(compiled)),
    ...(isOwn ? [] : listStrangersRisks(plan.models, [plan.needs], [sources])),
  ];
}

/** A host that gets prompts alone is left out. */
export function listCodeAndKeys({ hosts, code }: Reach): string[] {
  return describeReach({
    hosts: hosts.filter(({ variables, servers }) => variables.length > 0 || servers.length > 0),
    code,
  });
}

/** Without code or a key, a stranger's plan could still send the user's files away, spend their money, or write to their folders. */
export function listStrangersRisks(models: Model[], needs: Needs[], sources: Sources[]): string[] {
  const lines = [
    ...models.flatMap((model) => {
      if (model.host !== undefined && isRemote(model)) return `the model ${modelString(model)} at ${addressOf(model)}`;
      return hasListPrice({ ...model, price: undefined }) ? `the model ${modelString(model)}, which costs money` : [];
    }),
    ...needs.flatMap(({ archives }) => archives).map((file) => `the archive ${file}, which it writes to`),
    ...sources.flatMap(({ folder, folders }) => [...folders].map((path) => `the folder ${resolve(folder, path)}`)),
  ];
  return [...new Set(lines)];
}
