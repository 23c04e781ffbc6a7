import { hashJson } from '../../base/hash.js';
import type { Json, JsonObject } from '../../base/json.js';
import type { ModelConfig } from '../../effects/kinds/model.js';
import type { TemplateOrHook } from '../../kit/prompt.js';
import { Template } from '../../kit/templates/template.js';
import { placeOfModel } from '../../models/model.js';

/** Covers all of a run's first request but its row and its seed. Gives nothing where only running the plan would tell. */
export function identifyFirstCall(
  config: ModelConfig,
  stages: (TemplateOrHook<Json> | undefined)[],
  params: JsonObject,
): string | undefined {
  const templates = stages.filter((stage) => stage !== undefined);
  if (config.fallback || !templates.every((stage) => stage instanceof Template)) return undefined;
  const uses = templates.flatMap((template) => template.uses);
  if (uses.some(({ name }) => name === 'gold')) return undefined;
  const shown = uses
    .filter(({ name }) => name === 'params')
    .map(({ member }) => (member !== undefined && Object.hasOwn(params, member) ? params[member] : params));
  const texts = templates.map(({ text }) => text);
  return hashJson([config.id, placeOfModel(config.model), texts, shown as Json[]]);
}
