import type { JsonObject } from '../base/json.js';
import type { Texts } from '../kit/texts.js';
import type { ModelCatalog, ModelOverride } from '../models/declaration.js';
import type { Model } from '../models/model.js';
import type { Plan } from '../plan/plan.js';
import type { Diagnostics } from '../syntax/diagnostics.js';
import type { Document, Form } from '../syntax/form.js';
import type { Sources } from '../syntax/sources.js';
import type { Declared } from './read-agents.js';
import type { OuterLimits } from './read-limits.js';

export interface PlanText {
  document: Document;
  sources: Sources;
}

/** A study's `(environment …)` and `(tasks …)` as text, which a journal can hold, and its folder from the plan's. */
type StudyEnvironment = { text: string; folder: string };

/** What a run may change about a plan without editing it. */
export interface Overrides {
  params?: JsonObject;
  /** Those that an earlier run set. */
  inheritedParams?: JsonObject;
  model?: ModelOverride;
  /** The text of a variant's `(limits …)`. */
  variantLimits?: string;
  environment?: StudyEnvironment;
  /** The built-in texts, as a journal archived them. */
  texts?: Record<string, string>;
  /** The models of a scenario's driver and of its roundup. */
  drivers?: Record<string, string>;
  /** The models to which a branch sends some calls. */
  swaps?: string[];
  /** Another plan's model, for every agent of a plan that runs within that one. */
  lentModel?: Model;
  /** For an inner plan: the models of the plan around it, whose `--model` reaches it, how it was got to, and its limits. */
  outer?: { models: ModelCatalog; nesting: PlanNesting; limits: OuterLimits; hasEnvironment: boolean };
}

/** The plans that contain one, outermost first, and how many inner plans have been compiled in all. */
export type PlanNesting = { files: string[]; compiled: { count: number } };

export interface Compiled extends PlanText {
  plan: Plan;
  /** The overrides that took effect. */
  set: JsonObject;
  model: ModelOverride | undefined;
  variantLimits: string | undefined;
  studyEnvironment: StudyEnvironment | undefined;
  declared: Map<string, Declared>;
  entry: Form[];
  models: ModelCatalog;
  /** The plans that its agents run. */
  inner: Compiled[];
  texts: Texts;
  /** The user's, once it is to be run. The plans that are made from it have the same. */
  allowHosts?: string[];
  /** Holds no error. */
  diagnostics: Diagnostics;
}
