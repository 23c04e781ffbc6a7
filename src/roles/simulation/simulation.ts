import type { Effects } from '../../effects/effects.js';
import { callHook, type ReturnShape } from '../../effects/kinds/hook.js';
import type { Definition } from '../../kit/definition.js';
import { objectSchema } from '../../kit/json/json-schema.js';
import type { Behaviour, Context, Move } from '../../plan/plan.js';
import type { Field } from '../../syntax/fields.js';
import {
  assess,
  MAX_STEPS,
  OUTCOMES,
  type Recommendation,
  type SimulationStep,
  STEP_SHAPE,
  stepSchema,
} from './assess.js';

interface Forecaster {
  calls: number;
  steps(context: Context, effects: Effects): Promise<SimulationStep[]>;
}

const STEPS: ReturnShape<SimulationStep[]> = {
  expected: `a list of at most ${MAX_STEPS} steps, each ${STEP_SHAPE}`,
  schema: (z) => z.array(stepSchema(z)).check(z.maxLength(MAX_STEPS)),
};

const STEP_SCHEMA = objectSchema(
  {
    description: { type: 'string' },
    outcome: { type: 'string', enum: [...OUTCOMES] },
    probability: { type: 'number', minimum: 0, maximum: 1 },
  },
  ['description', 'outcome'],
);

export function simulation(definition: Definition): Behaviour {
  definition.route('on-proceed');
  const aborted: Move = { verdict: 'abort', taint: 'aborted' };
  const moves: Record<Recommendation, Move> = {
    proceed: { verdict: 'proceed', route: 'on-proceed' },
    caution: definition.route('on-caution')
      ? { verdict: 'caution', route: 'on-caution' }
      : { verdict: 'caution', route: 'on-proceed', taint: 'caution' },
    abort: definition.route('on-abort')
      ? {
          verdict: 'abort',
          route: 'on-abort',
          rejects: true,
          limit: { count: definition.limits.max_pingpong, instead: aborted },
        }
      : aborted,
  };
  const forecaster = forecasterOf(definition);
  const abortText = definition.scope.texts.get('simulationAbort');

  return {
    handles: 'judges',
    whenEmpty: 'makes',
    moves: Object.values(moves),
    calls: forecaster.calls,
    async activate(context, effects) {
      const assessment = assess(await forecaster.steps(context, effects));
      const unfavorable = assessment.steps
        .filter(({ outcome }) => outcome === 'unfavorable')
        .map(({ description }) => description);
      const critique = assessment.recommendation === 'abort' ? abortText({ steps: unfavorable.join('; ') }) : null;
      return { move: moves[assessment.recommendation], output: assessment, critique, details: assessment };
    },
  };
}

function forecasterOf(definition: Definition): Forecaster {
  const fixed = definition.fields.each('step');
  const hook = definition.hook('steps-file', STEPS);
  const question = definition.question('simulationSteps');
  if ([fixed[0], hook, question].filter(Boolean).length !== 1) {
    definition.fields.error(
      'A simulation takes its steps from one of (step …), (steps-file "…") and (prompt "…"). Give it exactly one.',
    );
  }
  fixed[MAX_STEPS]?.error(`A simulation has at most ${MAX_STEPS} steps. Remove some.`);
  const steps = fixed.map(readStep);

  if (hook) return { calls: hook.calls, steps: (context, effects) => callHook(effects, hook, context) };
  if (!question) return { calls: 0, steps: async () => steps };
  const call = definition.jsonCall<{ steps: SimulationStep[] }>(
    objectSchema({ steps: { type: 'array', items: STEP_SCHEMA, maxItems: MAX_STEPS } }),
    definition.model(),
    { instruction: definition.scope.texts.get('simulationSteps')() },
  );
  return {
    calls: question.asks + call.calls,
    steps: async (context, effects) =>
      (await call.require(effects, await question.put(context, effects), context.draft)).steps,
  };
}

function readStep(field: Field): SimulationStep {
  if (field.values.length < 2 || field.values.length > 3) {
    field.error('Write a step as (step "DESCRIPTION" OUTCOME), with a probability at the end if you like.');
    return { description: '', outcome: 'neutral' };
  }
  const probability = field.values.length === 3 ? field.at(2).number(0, 1) : 1;
  return { description: field.at(0).text() ?? '', outcome: field.at(1).choice(OUTCOMES) ?? 'neutral', probability };
}
