import { canonicalJson, isObject, type Json, type JsonObject, listTexts, tryParseJson } from '../base/json.js';
import { fit } from './json-schema.js';
import { type Found, jsonValuesIn, unfenced } from './json-values.js';
import type { JsonRead, JsonWanted } from './json-wanted.js';
import { withoutCopies } from './placeholders.js';
import type { Reply } from './reply.js';

/** Each one costs a search of the judged text. */
const MAX_QUOTES = 20;

/** The one value in a reply that fits the schema, wherever it stands. */
export function readJson(reply: Reply, wanted: JsonWanted): JsonRead {
  const text = unfenced(reply.text);
  const whole = tryParseJson(text);
  const bare = wanted.soleField !== undefined && !isObject(whole) && asSoleField(whole ?? text, wanted);
  if (bare && bare.problem === undefined) return uncopied(bare, wanted);
  if (whole !== undefined) return uncopied(fitting(whole, wanted), wanted);
  return amidProse(text, reply.truncated === true, wanted);
}

function amidProse(text: string, isCutOff: boolean, wanted: JsonWanted): JsonRead {
  const notJson = (cause?: string): JsonRead => ({ problem: wanted.problems.notJson(), cause });
  const { found, endsInsideOne } = jsonValuesIn(text);
  if (endsInsideOne || (isCutOff && found.length === 0)) return notJson('its JSON is cut off');

  const isQuoted = quotationTest(text, wanted.judged);
  const fits = new Map<string, JsonRead>();
  let misfit: JsonRead | undefined;
  let quotes = 0;
  let end = 0;
  for (const [source, candidate] of new Map(found.map((each) => [text.slice(each.start, each.end), each]))) {
    const isAll = source.length === text.length;
    const asField = isAll && wanted.soleField !== undefined && !isObject(candidate.value);
    const read = uncopied(asField ? asSoleField(candidate.value, wanted) : fitting(candidate.value, wanted), wanted);
    if (read.problem !== undefined) misfit = isObject(candidate.value) ? read : misfit;
    else if (!isAll && isQuoted(candidate)) quotes += 1;
    else fits.set(canonicalJson(read.value), read);
    if (read.problem === undefined) end = Math.max(end, candidate.end);
    if (fits.size > 1) return notJson('it holds two different values');
    if (quotes > MAX_QUOTES) break;
  }
  const [only] = fits.values();
  if (only && triesAgain(text.slice(end), wanted.schema)) return misfit ?? notJson('a later value does not parse');
  if (only && quotes <= MAX_QUOTES) return only;
  return quotes > 0 ? notJson('its value also stands in the text that it judges') : (misfit ?? notJson());
}

/** A later value with the schema's own key may take the first one back, even though it does not fit. */
function triesAgain(rest: string, { required }: JsonObject): boolean {
  const keys = [...rest.matchAll(/\{\s{0,20}["']?(\w+)["']?\s?:/g)].map(([, key = '']) => key);
  return Array.isArray(required) && keys.some((key) => required.includes(key));
}

function quotationTest(text: string, judged: Json | undefined): (found: Found) => boolean {
  const squashed = (words: string): string => words.replace(/[\s"'\\]/g, '').toLowerCase();
  const source = squashed([JSON.stringify(judged), ...listTexts(judged)].join('\n'));
  return ({ start, end, value }) =>
    [text.slice(start, end), JSON.stringify(value)].some((spelling) => source.includes(squashed(spelling)));
}

/** Some models put the one object that was asked for into a list. */
function fitting(value: Json, { schema, problems }: JsonWanted): JsonRead {
  const read = fit(value, schema, problems);
  const [only, other] = Array.isArray(value) ? value : [];
  const inner = read.problem !== undefined && isObject(only) && other === undefined && fit(only, schema, problems);
  return inner && inner.problem === undefined ? inner : read;
}

function asSoleField(value: Json, { schema, soleField = '', problems }: JsonWanted): JsonRead {
  return fit({ [soleField]: value }, schema, problems);
}

function uncopied(read: JsonRead, { instruction, problems }: JsonWanted): JsonRead {
  if (read.problem !== undefined || instruction === undefined) return read;
  const own = withoutCopies(read.value, instruction);
  return 'copied' in own ? { problem: problems.copied({ text: JSON.stringify(own.copied) }) } : own;
}
