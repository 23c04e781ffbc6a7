import type { Json, JsonObject } from '../base/json.js';
import * as format1 from './format-1.js';
import { readJson } from './json.js';
import { fit } from './json-schema.js';
import type { JsonRead, JsonWanted } from './json-wanted.js';
import { isCopiedName } from './placeholders.js';
import type { Problems } from './problems.js';
import { type Reply, withThinkingApart } from './reply.js';

/** How a record's replies are read. Each journal format keeps its own, so that its records still replay. */
export interface Reading {
  reply(reply: Reply, hasSpentAllTokens: boolean): Reply;
  json(reply: Reply, wanted: JsonWanted): JsonRead;
  fit(value: Json, schema: JsonObject, problems: Problems): JsonRead;
  isCopiedName(name: string): boolean;
  /** Whether every role that uses a cut-off reply passes its taint on, and not only a worker's text. */
  passesTaintsOn: boolean;
}

const TODAY: Reading = { reply: withThinkingApart, json: readJson, fit, isCopiedName, passesTaintsOn: true };

const FORMAT_1: Reading = {
  reply: format1.withoutThinkBlock,
  json: format1.readJson,
  fit: format1.fit,
  isCopiedName: () => false,
  passesTaintsOn: false,
};

export function readingFor(format: number): Reading {
  return format === 1 ? FORMAT_1 : TODAY;
}
