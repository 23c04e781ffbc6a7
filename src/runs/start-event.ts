import { VERSION } from '../base/package.js';
import { redact } from '../base/secrets/redaction.js';
import type { Compiled, PlanText } from '../compiler/compiled.js';
import { describeTopology } from '../compiler/graph.js';
import type { StartEvent } from '../journal/events.js';
import type { Policy } from '../journal/format.js';
import { FORMAT_VERSION } from '../journal/format.js';
import type { RunFields } from '../journal/schemas/event-fields.js';
import type { SandboxOptions } from '../sandbox/sandbox.js';
import type { Annotations } from './options.js';
import { placeOf } from './plan-text.js';
import { listSources } from './source-copies.js';
import { signStart } from './trust/signature.js';

/** What a run is given, besides its plan. */
export interface RunInputs
  extends Pick<StartEvent, 'input' | 'seed' | 'transcripts'>,
    Partial<
      Pick<
        StartEvent,
        'continues' | 'raisedLimits' | 'parent' | 'cache' | 'oracle' | 'scenario' | 'policy' | 'stamps' | 'branch'
      >
    >,
    SandboxOptions,
    Annotations {
  /** The bytes of the input's files, unless the record has them. */
  contents?: Uint8Array[];
  /** Where the plan lies, if the journal is for another machine. */
  place?: Pick<StartEvent['plan'], 'folder' | 'relativeFolder'>;
  /** It comes of a stranger's record whose plan was not handed over, and so is not the user's own either. */
  isUnsigned?: boolean;
}

export function startEvent(compiled: Compiled, folder: string, given: RunInputs): StartEvent {
  const {
    input,
    raisedLimits = {},
    oracle = null,
    scenario = null,
    policy = scenario ? ((scenario.config.policy as Policy | null) ?? 'auto_approve') : 'ask',
  } = given;
  const { plan, set, variantLimits } = compiled;
  const { time, seed, ...fields } = makeRunFields(compiled, folder, given);
  // A sweep's store keeps all but the last fields once for each variant.
  const start: StartEvent = {
    type: 'start',
    ...fields,
    limits: plan.limits,
    raisedLimits,
    variantLimits,
    environment: compiled.studyEnvironment,
    params: plan.params,
    set,
    policy,
    topology: describeTopology(plan),
    signature: undefined,
    time,
    seed,
    input: redact(input),
    oracle,
    scenario: redact(scenario),
    branch: redact(given.branch),
  };
  if (!given.isUnsigned) start.signature = signStart(start);
  return start;
}

/** What the first event has, of a run and of a sweep alike. */
export function makeRunFields(
  text: PlanText & Pick<Compiled, 'model' | 'texts'>,
  folder: string,
  given: Omit<RunInputs, 'input'>,
): RunFields {
  const { seed, transcripts, parent = null, cache = null, sandbox = null, image = null } = given;
  return {
    format: FORMAT_VERSION,
    version: VERSION,
    time: Date.now(),
    plan: Object.assign(placeOf(text, folder), given.place),
    sources: listSources(text),
    model: text.model === undefined || typeof text.model === 'string' ? (text.model ?? null) : { function: true },
    texts: text.texts.used,
    seed,
    transcripts,
    sandbox,
    image,
    parent,
    cache,
    continues: given.continues,
    tags: redact(given.tags && [...new Set(given.tags.map((tag) => tag.trim()).filter(Boolean))]),
    note: redact(given.note),
    stamps: given.stamps,
  };
}
