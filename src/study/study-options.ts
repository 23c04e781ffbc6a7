import { resolve } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import type { Json } from '../base/json.js';
import type { ModelOverride } from '../models/declaration.js';
import type { GivenModel } from '../models/model.js';
import { jsonOption } from '../runs/options.js';
import { modelFor, readPlan } from '../runs/plan-text.js';
import type { Sexpr } from '../syntax/sexpr.js';
import type { Study } from './study.js';
import { compileStudy } from './study.js';

/** Says which experiment, and what a script gives in place of its files. */
export interface StudyOptions {
  /** The path of the experiment's file. Give this or `source`. */
  file?: string;
  /** The text of an experiment. Its paths are relative to the working folder. */
  source?: string | Sexpr;
  /** Takes the place of the dataset's file. The dataset's options still apply. */
  rows?: readonly unknown[];
  /** The text of each plan, by the path that a variant names. */
  plans?: Record<string, string | Sexpr>;
  /** Replaces every agent's model, in every variant. Judges keep theirs. */
  model?: string | GivenModel;
}

export function readStudy(options: StudyOptions): { study: Study; model: ModelOverride | undefined } {
  const { document, sources } = readPlan({ plan: options.file, source: options.source });
  const text = { document, sources: sources.with(planTextsOf(options)) };
  const model = modelFor(options.model, text);
  const rows = options.rows && (jsonOption('rows', options.rows) as Json[]);
  const study = compileStudy(text, { model, rows });
  const used = study.sources.list().map(({ path }) => resolve(sources.folder, path));
  const unused = Object.keys(options.plans ?? {}).find((path) => !used.includes(resolve(sources.folder, path)));
  if (unused !== undefined)
    throw new SimAgentError(`The option plans has "${unused}", which no variant names. Spell it as the variant does.`);
  return { study, model };
}

export function planTextsOf({ plans }: StudyOptions): Record<string, string> | undefined {
  return plans && Object.fromEntries(Object.entries(plans).map(([path, text]) => [path, String(text)]));
}

export function refuseGivenTexts({ source, plans }: StudyOptions): void {
  if (source !== undefined || plans)
    throw new SimAgentError(
      'A worker runs only its own copy of a study, so source and plans cannot go over a queue. Put them in files.',
    );
}
