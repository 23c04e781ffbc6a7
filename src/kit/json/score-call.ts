import type { Model } from '../../models/model.js';
import type { Definition } from '../definition.js';
import type { JsonCall } from './json-call.js';
import { objectSchema } from './json-schema.js';

const SCHEMA = objectSchema({ score: { type: 'number', minimum: 0, maximum: 1 } });

/** Asks a model for a number from 0 to 1. */
export function scoreCall(
  definition: Definition,
  model: Model,
): { call: JsonCall<{ score: number }>; request: string } {
  return {
    call: definition.jsonCall(SCHEMA, model, { soleField: 'score' }),
    request: definition.scope.texts.get('score')(),
  };
}
