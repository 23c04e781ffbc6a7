import { resolve } from 'node:path';
import { readEnvironment } from '../kit/commands/environment.js';
import type { Texts } from '../kit/texts.js';
import type { DeclaredEnvironment } from '../plan/plan.js';
import { Fields } from '../syntax/fields.js';
import { parseForms } from '../syntax/parse.js';
import type { Sources } from '../syntax/sources.js';
import type { Overrides } from './compiled.js';

/** A study's environment takes the place of the plan's own, and an inner plan works in that of the run. */
export function readPlanEnvironment(
  fields: Fields,
  { folder }: Sources,
  texts: Texts,
  { environment: ofStudy, outer }: Overrides,
): DeclaredEnvironment | undefined {
  const field = fields.get('environment');
  const own = readEnvironment(field, undefined, folder, texts);
  if (outer && !outer.hasEnvironment)
    field?.error('A run has one environment, which its outermost plan declares. Move this there.');
  if (!ofStudy) return outer ? undefined : own;
  const root = parseForms({ file: "the study's environment", text: ofStudy.text }, fields.diagnostics);
  const given = new Fields('A study', root, root.items, fields.diagnostics);
  return readEnvironment(given.get('environment'), given.get('tasks'), resolve(folder, ofStudy.folder), texts);
}
