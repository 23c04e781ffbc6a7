import type { ModelCatalog } from '../models/declaration.js';
import type { Scope } from '../roles/kit/definition.js';
import type { Plan } from '../runner/plan.js';
import type { Fields } from '../syntax/fields.js';
import type { Declared } from './read-agents.js';

// The fields at the top of a plan that are there for its actors and their memory.

const EMBEDDING_THRESHOLD = 0.8;

export function readEmbedder(fields: Fields, models: ModelCatalog): Plan['embedder'] {
  const field = fields.get('embedder');
  const model = field && models.own(field.at(0), field.form);
  const options = field?.fields('An embedder', 1);
  const threshold = options?.get('threshold')?.number(0, 1) ?? EMBEDDING_THRESHOLD;
  options?.finish();
  return model && { model, threshold };
}

/** A tool is checked when an actor names it, so one that none names would go unchecked. */
export function checkTools({ toolFields, stateField }: Scope, declared: Declared[]): void {
  const actors = declared.filter(({ agent }) => agent.role === 'actor');
  const named = new Set(
    actors.flatMap(
      ({ definition }) =>
        definition.fields
          .get('tools')
          ?.words()
          .map(({ text }) => text) ?? [],
    ),
  );
  const seen = new Set<string>();
  for (const field of toolFields) {
    const name = field.at(0).word()?.text ?? '';
    if (seen.has(name)) field.error(`The tool "${name}" is declared twice. Rename one.`);
    else if (!named.has(name))
      field.diagnostics.warn(field.form, `No actor has the tool "${name}". Add it to some (tools …), or remove it.`);
    seen.add(name);
  }
  if (actors.length === 0)
    stateField?.error('The state is for the tools of an actor, and this plan has none. Remove it.');
}
