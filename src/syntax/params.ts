import { isObject, type Json, type JsonObject, tryParseJson } from '../base/json.js';
import { suggest } from '../base/text.js';
import type { Diagnostics } from './diagnostics.js';
import type { Field } from './fields.js';
import { booleanIn, type Form, keyword, numberIn } from './form.js';

const MAX_SUBSTITUTED_FORMS = 1_000_000;

/** Reads `(params …)`, applies the overrides, and puts each value where a `$NAME` stands. */
export function applyParams(
  root: Form,
  given: JsonObject,
  inherited: JsonObject,
  diagnostics: Diagnostics,
): { root: Form; params: JsonObject; set: JsonObject } {
  const [declaration, ...repeats] = root.items.filter(isParams);
  for (const repeat of repeats) diagnostics.error(repeat, '(params …) is repeated. Keep one.');
  const forms = readDefaults(declaration?.items.slice(1) ?? [], diagnostics);
  const values = new Map([...forms].map(([name, form]) => [name, formToJson(form)]));

  // What an earlier run set carries over only if this plan still has it.
  const set = { ...Object.fromEntries(Object.entries(inherited).filter(([name]) => forms.has(name))), ...given };
  for (const [name, override] of Object.entries(set)) {
    const fallback = forms.get(name);
    if (!fallback) {
      const cure = suggest(name, forms.keys()) || ' Declare it in (params …).';
      diagnostics.error(declaration ?? root, `There is no parameter "${name}" to set.${cure}`);
      continue;
    }
    const value = likeDefault(override, formToJson(fallback));
    if (value === undefined) {
      const kind = fallback.kind === 'list' ? 'a JSON list' : `a ${typeof formToJson(fallback)}`;
      diagnostics.error(
        fallback,
        `The parameter "${name}" must be ${kind}, like its default, not ${JSON.stringify(override)}.`,
      );
    } else {
      values.set(name, value);
      forms.set(name, jsonToForm(value, fallback));
    }
  }

  let substituted = 0;
  const placed = (value: Form, use: Form): Form => {
    if (++substituted > MAX_SUBSTITUTED_FORMS) {
      diagnostics.error(
        use,
        `Parameters expand to more than the limit of ${MAX_SUBSTITUTED_FORMS} values. Shorten them.`,
      );
      throw diagnostics.toError();
    }
    const items = value.items.map((item) => placed(item, use));
    return { ...value, items, offset: use.offset, loose: value.loose || value.kind === 'string' };
  };
  const substitute = (form: Form): Form[] => {
    if (form.kind === 'list') {
      const items = form.items.flatMap(substitute);
      // A field that lost its only value has been reported already.
      return items.length === 1 && form.items.length > 1 ? [] : [{ ...form, items }];
    }
    if (form.kind === 'string' || !form.text.startsWith('$')) return [form];
    const value = forms.get(form.text.slice(1));
    if (value) return [placed(value, form)];
    const cure = suggest(form.text.slice(1), forms.keys()) || ' Declare it in (params …).';
    diagnostics.error(form, `There is no parameter "${form.text.slice(1)}".${cure}`);
    return [];
  };
  const items = root.items.filter((item) => !isParams(item)).flatMap(substitute);
  return { root: { ...root, items }, params: Object.fromEntries(values), set };
}

function isParams(form: Form): boolean {
  return keyword(form.items[0]?.text ?? '') === 'params';
}

function readDefaults(pairs: Form[], diagnostics: Diagnostics): Map<string, Form> {
  const forms = new Map<string, Form>();
  for (const pair of pairs) {
    const [name, value, extra] = pair.items;
    if (name?.kind !== 'symbol' || !value || extra) diagnostics.error(pair, 'Write a parameter as (NAME DEFAULT).');
    else if (forms.has(name.text)) diagnostics.error(name, `The parameter "${name.text}" is repeated. Keep one.`);
    else forms.set(name.text, value);
  }
  return forms;
}

export function formToJson(form: Form): Json {
  if (form.kind === 'list') return form.items.map(formToJson);
  return form.kind === 'string' ? form.text : (numberIn(form.text) ?? booleanIn(form.text) ?? form.text);
}

function jsonToForm(value: Json, place: Form): Form {
  if (Array.isArray(value))
    return { ...place, kind: 'list', text: '', items: value.map((item) => jsonToForm(item, place)) };
  if (typeof value === 'string') return { ...place, kind: 'string', text: value, items: [] };
  return { ...place, kind: 'symbol', text: JSON.stringify(value), items: [] };
}

/** A flag gives only text, so an override takes the type of the default. */
function likeDefault(given: Json, fallback: Json): Json | undefined {
  if (typeof fallback === 'string')
    return given === null || isObject(given) || Array.isArray(given) ? undefined : String(given);
  if (typeof given !== 'string') return typeof given === typeof fallback && !isObject(given) ? given : undefined;
  if (typeof fallback === 'number') return numberIn(given.trim());
  if (typeof fallback === 'boolean') return booleanIn(given.trim());
  const list = tryParseJson(given);
  return Array.isArray(list) ? list : undefined;
}

/** Reads `(set (NAME VALUE)…)`. */
export function paramsSetIn(field: Field | undefined): JsonObject {
  return Object.fromEntries(pairsIn(field, 1).map(([name, [value = null]]) => [name, value]));
}

/** Reads `(NAME VALUE…)` pairs, as in `(set …)` and `(grid …)`. */
export function pairsIn(
  field: Field | undefined,
  mostValues = Number.POSITIVE_INFINITY,
): [string, JsonObject[string][]][] {
  const seen = new Set<string>();
  return (field?.values ?? []).flatMap((pair) => {
    const [name, ...values] = pair.items;
    if (name?.kind === 'symbol' && values.length > 0 && values.length <= mostValues && !seen.has(name.text)) {
      seen.add(name.text);
      return [[name.text, values.map(formToJson)]];
    }
    return (
      field?.diagnostics.error(pair, `Write each parameter once, as (NAME VALUE${mostValues > 1 ? '…' : ''}).`) ?? []
    );
  });
}
