import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { JournalError, SimAgent } from 'sim-agent';
import { expect, test } from 'vitest';
import { costliestModel, moodyModel, nestedPlans, SEED, tangledPlans } from '../support/generated-plans.ts';
import { scaled } from '../support/seeds.ts';
import { study } from '../support/study.ts';

const boundOf = async (folder) => (await SimAgent.check({ plan: folder.path('plan.sexpr'), model: 'test' })).bound;

test('where a plan nests properly, the costliest run reaches the bound exactly', async () => {
  const folder = study();
  const property = fc.asyncProperty(nestedPlans, async (plan) => {
    folder.write({ 'plan.sexpr': plan });
    const bound = await boundOf(folder);
    const { status, activations, usage } = await folder.run({ model: costliestModel, transcripts: false });
    expect([status, bound.exact, activations.length, usage.calls]).toEqual([
      'completed',
      true,
      bound.activations,
      bound.calls,
    ]);
    for (const [name, { calls }] of Object.entries(bound.byAgent)) expect(usage.byAgent[name]?.calls ?? 0).toBe(calls);
  });
  await fc.assert(property, { seed: SEED, numRuns: scaled(6) });
});

test.each([
  ['nested', nestedPlans],
  ['tangled', tangledPlans],
])('every run of a %s plan ends within its bound, and replays to its digest', async (_, plans) => {
  const folder = study();
  const property = fc.asyncProperty(plans, async (plan) => {
    folder.write({ 'plan.sexpr': plan });
    const bound = await boundOf(folder);
    for (let seed = 0; seed < 8; seed++) {
      const result = await folder.run({
        model: seed === 0 ? costliestModel : moodyModel,
        seed,
        jobs: 1 + (seed % 3),
        transcripts: false,
      });
      expect([null, 'max_iterations', 'starved', 'invalid_reply']).toContain(result.reason);
      expect(result.activations.length).toBeLessThanOrEqual(bound.activations);
      expect(result.usage.calls).toBeLessThanOrEqual(bound.calls);
      for (const [name, { calls }] of Object.entries(result.usage.byAgent))
        expect(calls).toBeLessThanOrEqual(bound.byAgent[name].calls);
      expect(await SimAgent.replay(result.journal)).toEqual({
        reproduced: true,
        ...result,
        usage: { ...result.usage, liveCalls: 0 },
      });
    }
  });
  await fc.assert(property, { seed: SEED, numRuns: scaled(6) });
});

test('changing, dropping or reordering a line in the middle of a journal is caught, with its line', async () => {
  const plan = `(system (entry W) (agent W (role worker) (prompt "p {{ critique }}") (send-to G)) (agent G (role critic) (prompt "j") (on-fail W)))`;
  const { journal } = await study({ 'plan.sexpr': plan }).run({ model: costliestModel });
  const file = join(journal, 'events.jsonl');
  const lines = readFileSync(file, 'utf8').trimEnd().split('\n');
  const harms = {
    change: (at, column) => {
      const place = column % lines[at].length;
      return lines.with(
        at,
        lines[at].slice(0, place) + (lines[at][place] === '7' ? '8' : '7') + lines[at].slice(place + 1),
      );
    },
    drop: (at) => lines.toSpliced(at, 1),
    swap: (at) => lines.toSpliced(at, 2, lines[at + 1], lines[at]),
  };
  const property = fc.asyncProperty(
    fc.constantFrom(...Object.keys(harms)),
    fc.integer({ min: 1, max: lines.length - 2 }),
    fc.nat(),
    async (harm, at, column) => {
      writeFileSync(file, `${harms[harm](at, column).join('\n')}\n`);
      const error = await SimAgent.replay(journal).catch((thrown) => thrown);
      expect(error).toBeInstanceOf(JournalError);
      expect(error.message).toContain(`events.jsonl:${at + 1}:`);
    },
  );
  await fc.assert(property, { seed: SEED, numRuns: 300 });
});

test('any text and any JSON are journalled exactly as JSON.stringify writes them', async () => {
  const folder = study({ 'plan.sexpr': '(system (entry W) (agent W (role worker) (prompt "?")))' });
  const unit = fc.constantFrom(
    'a',
    'plain words here',
    '"',
    '\\',
    '\n',
    '\0',
    '\x1f',
    '\x7f',
    'é',
    '\u2028',
    '漢',
    '😀',
    '\ud800',
  );
  const texts = fc.array(fc.string({ unit, maxLength: 300, size: 'max' }), { minLength: 20, maxLength: 20 });
  const property = fc.asyncProperty(texts, fc.jsonValue(), async (many, value) => {
    const input = [many, value, many.join('').repeat(9)];
    const { journal } = await folder.run({ input, model: () => many[0], transcripts: false });
    expect(readFileSync(join(journal, 'events.jsonl'), 'utf8').includes(`"input":${JSON.stringify(input)},`)).toBe(
      true,
    );
    expect((await SimAgent.replay(journal)).output).toBe(many[0]);
  });
  await fc.assert(property, { seed: SEED, numRuns: 100 });
});

test('a long, quick run has all its transcripts when it ends', async () => {
  const plan = '(system (entry W) (agent W (role worker) (samples 2000) (prompt "?")))';
  const { journal, output } = await study({ 'plan.sexpr': plan }).run({ model: ({ sample }) => `reply ${sample}` });
  expect(
    output.map((_, at) =>
      readFileSync(join(journal, `agents/W/${String(at + 1).padStart(3, '0')}_output.txt`), 'utf8'),
    ),
  ).toEqual(output);
});

test('a template of plain variables gives what Liquid gives', async () => {
  const plan = (mark) =>
    `(system (entry W) (agent W (role worker) (prompt "{{ input.a }}|{{input.b.size}}|{{ critique }}|{{ input }} }}${mark}")))`;
  const property = fc.asyncProperty(fc.jsonValue(), fc.jsonValue(), async (a, b) => {
    const run = (mark) =>
      study({ 'plan.sexpr': plan(mark) }).run({ input: { a, b }, model: ({ messages }) => messages[0].content });
    expect((await run('')).output).toEqual((await run('{% if false %}{% endif %}')).output);
  });
  await fc.assert(property, { seed: SEED, numRuns: 60 });
});
