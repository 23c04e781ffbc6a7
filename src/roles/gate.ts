import type { Effects } from '../runner/effects.js';
import { callHook } from '../runner/hook-call.js';
import { Callee, callModel } from '../runner/model-call.js';
import type { Behaviour, Context, Move } from '../runner/plan.js';
import type { Definition } from './kit/definition.js';
import { type Verdict, verdictIn, verdictSchema, verdictShape } from './kit/verdict.js';

interface Judge {
  calls: number;
  decide(context: Context, effects: Effects): Promise<Verdict>;
}

const OK: Move = { verdict: 'ok', route: 'on-ok' };

export function critic(definition: Definition): Behaviour {
  if (!definition.route('on-fail'))
    definition.fields.error('A critic needs (on-fail AGENT…), to send back what it rejects. Add it.');
  return gate(definition, [OK, rejection(definition)]);
}

export function chief(definition: Definition): Behaviour {
  const fail = definition.route('on-fail') ? rejection(definition) : { verdict: 'fail', taint: 'rejected' };
  return gate(definition, [OK, fail, { verdict: 'stop', stops: true }]);
}

function rejection({ limits }: Definition): Move {
  const instead: Move = { verdict: 'fail', route: 'on-ok', taint: 'max_pingpong' };
  return { verdict: 'fail', route: 'on-fail', rejects: true, limit: { count: limits.max_pingpong, instead } };
}

function gate(definition: Definition, moves: Move[]): Behaviour {
  definition.route('on-ok');
  const judge = judgeOf(
    definition,
    moves.map(({ verdict }) => verdict),
  );
  return {
    handles: 'judges',
    moves,
    calls: judge.calls,
    async activate(context, effects) {
      const { status, critique } = await judge.decide(context, effects);
      return { move: moves.find(({ verdict }) => verdict === status) as Move, critique };
    },
  };
}

function judgeOf(definition: Definition, statuses: string[]): Judge {
  const hook = definition.hook('parse-file', verdictShape(statuses));
  const question = definition.question(hook ? undefined : statuses.includes('stop') ? 'chiefVerdict' : 'gateVerdict');
  if (hook)
    definition.fields
      .get('repairs')
      ?.error('(repairs …) is for a verdict that the model gives, and here a hook gives it. Remove it.');

  if (hook && question) {
    const callee = new Callee(definition.model());
    return {
      calls: question.asks + 1 + hook.calls,
      async decide(context, effects) {
        const { text } = await callModel(effects, callee, await question.put(context, effects));
        const withReply = { ...context, reply: text };
        return callHook(effects, hook, withReply);
      },
    };
  }
  if (hook) return { calls: hook.calls, decide: (context, effects) => callHook(effects, hook, context) };
  if (!question) {
    definition.fields.error(`${definition.name} has no way to judge. Add (prompt "…") or (parse-file "…").`);
    return { calls: 0, decide: async () => ({ status: 'fail' }) };
  }
  const call = definition.jsonCall<Verdict>(verdictSchema(statuses));
  return {
    calls: question.asks + call.calls,
    decide: async (context, effects) =>
      verdictIn(await call.attempt(effects, await question.put(context, effects)), 'fail'),
  };
}
