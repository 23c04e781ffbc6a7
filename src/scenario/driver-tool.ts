import type { Json, JsonObject } from '../base/json.js';
import { asText } from '../base/json.js';
import type { Effects } from '../effects/effects.js';
import { objectSchema } from '../kit/json/json-schema.js';
import type { Tool } from '../roles/actor/mind.js';
import type { Session } from './session.js';
import type { ALL_TEXTS } from './texts.js';

/** A tool whose description is the built-in text of its name. Text goes to the model as it is, and all else as JSON. */
export function driverTool(
  session: Session,
  name: keyof typeof ALL_TEXTS,
  properties: JsonObject,
  required: string[],
  run: (given: JsonObject, effects: Effects) => Json | Promise<Json>,
): Tool {
  return {
    name,
    description: session.texts.get(name)(),
    schema: objectSchema(properties, required),
    run: async (given, effects) => ({
      output: asText(await run(given, effects)),
      success: true,
      ends: name === 'finish_simulation',
    }),
  };
}
