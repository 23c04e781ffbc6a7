import type { ModelCatalog } from '../models/declaration.js';
import type { Plan } from '../plan/plan.js';
import type { Fields } from '../syntax/fields.js';

const EMBEDDING_THRESHOLD = 0.8;

export function readEmbedder(fields: Fields, models: ModelCatalog): Plan['embedder'] {
  const field = fields.get('embedder');
  const model = field && models.own(field.at(0), field.form);
  const options = field?.fields('An embedder', 1);
  const threshold = options?.get('threshold')?.number(0, 1) ?? EMBEDDING_THRESHOLD;
  options?.finish();
  return model && { model, threshold };
}
