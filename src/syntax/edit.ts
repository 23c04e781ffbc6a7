// Edits to a plan's text, which leave its comments and its layout as they are.

import type { Json, JsonObject } from '../base/json.js';
import { canonicalJson } from '../base/json.js';
import { Diagnostics } from './diagnostics.js';
import type { Form } from './form.js';
import { keyword } from './form.js';
import { applyParams, formToJson } from './params.js';
import { parse, parseForms } from './parse.js';
import { quoted } from './print.js';

export function rootOf(text: string, head = 'system'): Form {
  return parse({ file: '', text }, head, new Diagnostics());
}

export function formsOf(text: string): Form[] {
  return parseForms({ file: '', text }, new Diagnostics()).items;
}

export function headOf(form: Form): string {
  return keyword(form.items[0]?.text ?? '');
}

/** The first `(head …)` in a list, or the first `(head name …)`. */
export function childOf(form: Form | undefined, head: string, name?: string): Form | undefined {
  return form?.items.find(
    (item) => headOf(item) === keyword(head) && (name === undefined || item.items[1]?.text === name),
  );
}

export function replaced(text: string, { offset, end }: Form, replacement: string): string {
  return text.slice(0, offset) + replacement + text.slice(end);
}

/** The agent's name may be a parameter. */
export function findAgentForm(root: Form, name: string): Form | undefined {
  const { offset } = childOf(applyParams(root, {}, {}, new Diagnostics()).root, 'agent', name) ?? {};
  return root.items.find((form) => form.offset === offset);
}

/** A field of an agent, or without one of the plan. */
export function findField(text: string, head: string, agent?: string): Form | undefined {
  return childOf(findOwner(text, agent), head);
}

/** Puts a field after the last one, and lays it out like that. */
export function withFieldAdded(text: string, field: string, agent?: string): string {
  const { offset, end } = (findOwner(text, agent) as Form).items.at(-1) as Form;
  const before = /\n *$/.exec(text.slice(0, offset))?.[0] ?? ' ';
  return text.slice(0, end) + before + field + text.slice(end);
}

/** Puts a field in the place of the one of its name, or else adds it. */
export function withField(text: string, field: string, agent?: string): string {
  const old = findField(text, headOf(formsOf(field)[0] as Form), agent);
  return old ? replaced(text, old, field) : withFieldAdded(text, field, agent);
}

export function withoutField(text: string, head: string, agent?: string): string {
  const old = findField(text, head, agent);
  return old ? replaced(text, old, '') : text;
}

function findOwner(text: string, agent: string | undefined): Form | undefined {
  const root = rootOf(text);
  return agent === undefined ? root : findAgentForm(root, agent);
}

/** A string of several lines is laid out as a person would, unless indentation would change it. */
export function withString(text: string, form: Form, value: string): string {
  const indent = ' '.repeat(form.offset - text.lastIndexOf('\n', form.offset));
  const lines = value.split('\n').map((line, at) => (at > 0 && line !== '' ? indent : '') + quoted(line).slice(1, -1));
  const laidOut = `"${lines.join('\n')}"`;
  return replaced(text, form, formsOf(laidOut)[0]?.text === value ? laidOut : quoted(value));
}

/** Changes the defaults in `(params …)`. */
export function withParams(text: string, params: JsonObject): string {
  return Object.entries(params).reduce((edited, [name, value]) => {
    const form = childOf(rootOf(edited), 'params')?.items.find((pair) => pair.items[0]?.text === name)?.items[1];
    return !form || canonicalJson(formToJson(form)) === canonicalJson(value)
      ? edited
      : replaced(edited, form, valueText(value));
  }, text);
}

function valueText(value: Json): string {
  if (Array.isArray(value)) return `(${value.map(valueText).join(' ')})`;
  return typeof value === 'string' ? quoted(value) : JSON.stringify(value);
}
