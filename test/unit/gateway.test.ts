// The gateway alone, with made-up effects.
import { expect, onTestFinished, test } from 'vitest';
import { Stop } from '../../dist/base/stop.js';
import { Effects } from '../../dist/effects/effects.js';
import { Gateway } from '../../dist/effects/gateway.js';
import { GroupStore } from '../../dist/effects/stores/group-store.js';
import { JournalWriter } from '../../dist/journal/writer.js';
import { TEST_MODEL } from '../../dist/models/providers/test.js';
import { DEFAULT_LIMITS } from '../../dist/plan/limits.js';

import { SweepBudget } from '../../dist/sweep/engine/sweep-budget.js';
import { eventsOf, study } from '../support/study.ts';

const MODEL = { ...TEST_MODEL, price: { input: 0, output: 1e6 } };

/** A gateway with a journal. Each `call` costs a dollar, and `performed` lists those that were really made. */
function gatewayWith({ limits, recorded, ...services } = {}) {
  const journal = JournalWriter.inFolder(study().dir);
  onTestFinished(() => journal.close());
  const settings = { seed: 0, limits: { ...DEFAULT_LIMITS, ...limits }, models: [], journal };
  const gateway = new Gateway(settings, services, recorded);
  const effects = Effects.outsidePlan(gateway, 'A', null);
  const performed = [];
  const call = async (text, through = effects, work = async () => {}) => {
    const perform = async () => {
      performed.push(text);
      await work();
      return { value: { text }, usage: { inputTokens: 0, outputTokens: 1, costUsd: 1 } };
    };
    return (await through.perform({ kind: 'model', model: MODEL, request: { text }, perform })).text;
  };
  return { gateway, effects, call, performed, journalled: () => eventsOf(journal.folder) };
}

test('an outcome is in the journal by the time that its value is given', async () => {
  const { call, journalled } = gatewayWith();
  await call('one');
  expect(journalled()).toMatchObject([{ type: 'outcome', key: 'A/1/model', value: { text: 'one' } }]);
});

test('a recalled effect is not performed, but counts as if it were', async () => {
  const first = gatewayWith();
  await first.call('one');
  const again = gatewayWith({ recorded: { recall: () => first.journalled()[0] } });
  expect([await again.call('one'), again.performed]).toEqual(['one', []]);
  expect(again.gateway.usage.used.costUsd).toBe(1);
  expect(again.gateway.digest.value()).toBe(first.gateway.digest.value());
});

test.each([
  ['max_calls', { limits: { max_calls: 1 } }],
  ['sweep_cost', { sweep: {}, budget: new SweepBudget(1) }],
])('a call past %s is never performed', async (reason, given) => {
  const { call, performed } = gatewayWith(given);
  await call('one');
  await expect(call('two')).rejects.toMatchObject({ status: 'limit', reason });
  expect(performed).toEqual(['one']);
});

test('two runs that share a store, and make one request at the same time, pay once', async () => {
  const stores = [new GroupStore()];
  const [left, right] = [gatewayWith({ stores }), gatewayWith({ stores })];
  expect(await Promise.all([left.call('same'), right.call('same')])).toEqual(['same', 'same']);
  expect([...left.performed, ...right.performed]).toEqual(['same']);
  expect(right.journalled()).toMatchObject([{ reused: 'sweep', usage: { costUsd: 1 } }]);
});

test('a failure is journalled, and no effect follows it even if the role swallows it', async () => {
  const { call, effects, performed, journalled } = gatewayWith();
  await call('one', effects, () => Promise.reject(new Stop('model_error', 'It is down.'))).catch(() => {});
  await expect(call('two')).rejects.toThrow('It is down.');
  expect(performed).toEqual(['one']);
  expect(journalled()).toMatchObject([{ type: 'failure', status: 'failed', reason: 'model_error' }]);
});

test('branches that end out of order give the digest of a serial run', async () => {
  const digestWith = async (jobs) => {
    const { call, effects, gateway, journalled } = gatewayWith({ jobs });
    const late = () => new Promise((resolve) => setTimeout(resolve, 30));
    await effects.all('sample', 2, (branch, index) => call(`${index}`, branch, index === 0 ? late : undefined));
    return { digest: gateway.digest.value(), order: journalled().map(({ value }) => value.text) };
  };
  expect(await digestWith(2)).toEqual({ digest: (await digestWith(1)).digest, order: ['1', '0'] });
});

test('steps and branches of one purpose never share a key', async () => {
  const { effects } = gatewayWith();
  const keys = [effects.step('x').key, ...(await effects.all('x', 2, async ({ key }) => key)), effects.nextKey('x')];
  expect(keys.map(({ text }) => text)).toEqual(['A/1/x.1', 'A/1/x.2', 'A/1/x.3', 'A/1/x.4']);
});
