import type { Json, JsonObject } from '../base/json.js';
import type { Problems } from './problems.js';

export interface JsonWanted {
  schema: JsonObject;
  problems: Problems;
  /** A reply may be the bare value of this field, since the object around it is only for the provider. */
  soleField?: string;
  /** Our own words that ask for the value, whose placeholders a model may copy. */
  instruction?: string;
  /** What the model was asked to judge. A value amid prose that stands there too may be only a quotation. */
  judged?: Json;
}

/** `cause` is for a person, where the words for the model say too little. */
export type JsonRead = { value: Json; problem?: undefined } | { value?: undefined; problem: string; cause?: string };
