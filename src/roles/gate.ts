import { readCheck } from '../kit/commands/check.js';
import { type Decider, readDecider } from '../kit/decider.js';
import type { Definition } from '../kit/definition.js';
import { readVerdict, type Verdict, verdictSchema, verdictShape } from '../kit/json/verdict.js';
import type { Behaviour, Move } from '../plan/plan.js';

const OK: Move = { verdict: 'ok', route: 'on-ok' };

export function critic(definition: Definition): Behaviour {
  if (!definition.route('on-fail'))
    definition.fields.error('A critic needs (on-fail AGENT…), to send back what it rejects. Add it.');
  return gate(definition, [OK, rejection(definition)]);
}

export function chief(definition: Definition): Behaviour {
  const fail = definition.route('on-fail') ? rejection(definition) : { verdict: 'fail', taint: 'rejected' };
  const moves = [OK, fail, { verdict: 'stop', stops: true }];
  return { ...gate(definition, moves), cureForSecond: 'Make this one a critic.' };
}

function rejection({ limits }: Definition): Move {
  const instead: Move = { verdict: 'fail', route: 'on-ok', taint: 'max_pingpong' };
  return { verdict: 'fail', route: 'on-fail', rejects: true, limit: { count: limits.max_pingpong, instead } };
}

function gate(definition: Definition, moves: Move[]): Behaviour {
  definition.route('on-ok');
  const statuses = moves.map(({ verdict }) => verdict);
  const check = readCheck(definition.fields, definition);
  const judge: Decider<Verdict> = check
    ? { calls: 0, decide: check }
    : readDecider<Verdict, Verdict>(definition, {
        shape: verdictShape(statuses),
        schema: verdictSchema(statuses),
        request: statuses.includes('stop') ? 'chiefVerdict' : 'gateVerdict',
        read: (answer) => readVerdict(answer, 'fail'),
      });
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
