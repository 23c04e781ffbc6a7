// The scheduler alone: no model, journal or role acts here.
import { expect, test } from 'vitest';
import { advance, initialState, makesPacket, settle, starved } from '../../dist/plan/scheduler.js';
import { compileFor } from '../../dist/runs/start.js';

const worker = (name, fields = '') => `(agent ${name} (role worker) (prompt "{{ critique }}") ${fields})`;
const critic = (name, fields) => `(agent ${name} (role critic) (prompt "?") ${fields})`;

/** Plays a plan to its end. An agent gives the verdicts that are listed for it in turn, and then its first one. */
function play(body, verdicts = {}) {
  const { plan } = compileFor({ source: `(system ${body})`, model: 'test' });
  const steps = [];
  let { state, activation } = advance(plan, initialState(plan));
  while (activation) {
    const { name, behaviour } = activation.delivery.to;
    const verdict = verdicts[name]?.shift();
    const move = behaviour.moves.find((each) => each.verdict === verdict) ?? behaviour.moves[0];
    const id = steps.length + 1;
    const made = makesPacket(activation) ? { id, author: name, output: `${name}@${id}`, taints: [] } : undefined;
    const settled = settle(plan, state, activation, { move, made, taints: [], critique: null });
    steps.push({ name, inbox: activation.inbox.map(({ output }) => output), packets: settled.packets });
    ({ state, activation } = advance(plan, settled.state));
  }
  return { order: steps.map(({ name }) => name).join(' '), steps, waiting: starved(plan, state) };
}

const FAN_OUT = `(entry A B) ${worker('A', '(send-to Gate)')} ${worker('B', '(send-to Merge)')}
  ${critic('Gate', '(on-ok Merge) (on-fail A)')}`;

test('deliveries go first in, first out', () => {
  const plan = `(entry A) ${worker('A', '(send-to B C)')} ${worker('B', '(send-to D)')} ${worker('C')} ${worker('D')}`;
  expect(play(plan).order).toBe('A B C D');
});

test('a join waits for all its names, and sees them in its own order', () => {
  const { order, steps } = play(`${FAN_OUT} ${worker('Merge', '(wait-for A B)')}`, { Gate: ['fail'] });
  expect(order).toBe('A B Gate A Gate Merge');
  expect(steps.at(-1).inbox).toEqual(['A@4', 'B@2']);
});

test("when only A is sent back, a join runs again with A's new output and B's old one", () => {
  const plan = `(entry A B) ${worker('A', '(send-to Merge)')} ${worker('B', '(send-to Merge)')}
    ${worker('Merge', '(wait-for A B) (send-to Gate)')} ${critic('Gate', '(on-fail A)')}`;
  const { order, steps } = play(plan, { Gate: ['fail'] });
  expect(order).toBe('A B Merge Gate A Merge Gate');
  expect(steps[5].inbox).toEqual(['A@5', 'B@2']);
});

test('rejection number max_pingpong passes instead, with a taint', () => {
  const plan = `(limits (max_pingpong 2)) (entry A) ${worker('A', '(send-to Gate)')} ${critic('Gate', '(on-ok Z) (on-fail A)')} ${worker('Z')}`;
  const { order, steps } = play(plan, { Gate: ['fail', 'fail', 'fail'] });
  expect(order).toBe('A Gate A Gate Z');
  expect(steps.at(-1).packets[0].taints).toEqual([{ agent: 'Gate', reason: 'max_pingpong' }]);
});

test('a loop of two rounds activates three times', () => {
  const plan = `(entry L) (agent L (role loop) (times 2) (on-repeat A) (on-done Z)) ${worker('A', '(send-to L)')} ${worker('Z')}`;
  expect(play(plan).order).toBe('L A L A L Z');
});

test('a join starves if a router takes the way to only one of its names', () => {
  const plan = `(entry R) (agent R (role router) (prompt "?") (route a A) (route b B))
    ${worker('A', '(send-to J)')} ${worker('B', '(send-to J)')} ${worker('J', '(wait-for A B)')}`;
  expect(play(plan, { R: ['b'] })).toMatchObject({ order: 'R B', waiting: { agent: { name: 'J' }, missing: ['A'] } });
});
