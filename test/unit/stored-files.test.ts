// A record's files, through the cache, forks, checks and exports.
import { cpSync, existsSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Experiment, SimAgent } from 'sim-agent';
import { expect, test } from 'vitest';
import { CIRCLES, nameInRecord, seeingModel, toDataAddress } from '../support/images.ts';
import { eventsOf, hook, study } from '../support/study.ts';
import { experiment, jsonl, ONE, planAsking } from '../support/sweeps.ts';

const [RED, BLUE] = [CIRCLES['red.png'], CIRCLES['blue.png']];
const SEEING = `import { appendFileSync } from 'node:fs';
  export default ({ messages }) => {
    appendFileSync(new URL('calls', import.meta.url), '.');
    return messages.at(-1).parts[0].data === '${RED.toString('base64')}' ? 'red' : 'blue';
  };`;
const FILES = { 'a.png': RED, 'b.png': BLUE, 'model.mjs': SEEING, 'plan.sexpr': planAsking('{{ input | question }}') };
const INPUT = { question: 'Which colour?', image: 'a.png' };

const shapeStudy = () =>
  experiment(`(dataset "rows.jsonl" (gold answer)) ${ONE} (scorer right (match exact))`, {
    ...FILES,
    'rows.jsonl': jsonl([
      { ...INPUT, answer: 'red' },
      { ...INPUT, image: 'b.png', answer: 'blue' },
    ]),
  });
const outputsOf = (journal) => [...Experiment.trials(journal)].map(({ output }) => output);

test('the cache knows an image by its bytes, whatever its name', async () => {
  const user = study(FILES);
  const run = async (image) => {
    const { output } = await user.run({
      input: { ...INPUT, image },
      model: `function:${user.path('model.mjs')}`,
      cache: user.path('cache'),
    });
    return [output, user.read('calls').length];
  };
  expect(await run('a.png')).toEqual(['red', 1]);
  expect(await run(toDataAddress(RED))).toEqual(['red', 1]);
  user.write({ 'a.png': BLUE });
  expect(await run('a.png')).toEqual(['blue', 2]);
  expect(await run('b.png')).toEqual(['blue', 2]);
});

test('a run resumes, replays and forks without the file that it was given, and the fork stands alone', async () => {
  const user = study(FILES);
  const failed = await user.run({ input: INPUT, model: () => 7 });
  rmSync(user.path('a.png'));
  const resumed = await SimAgent.resume(failed.journal, { model: seeingModel });
  expect([failed.reason, resumed.output]).toEqual(['model_error', 'red']);
  expect(eventsOf(resumed.journal)[0].input.image).toEqual({
    $file: nameInRecord(RED).slice(6, -4),
    mediaType: 'image/png',
    bytes: RED.length,
  });

  user.write({ 'plan.sexpr': planAsking('Look. {{ input | question }}') });
  const fork = await SimAgent.fork(resumed.journal, { model: seeingModel });
  rmSync(resumed.journal, { recursive: true });
  expect([fork.output, (await SimAgent.replay(fork.journal)).digest]).toEqual(['red', fork.digest]);
  await SimAgent.verify(fork.journal);
});

test("a sweep's fork pays only for the row whose image has changed", async () => {
  const user = shapeStudy();
  await user.cli('sweep study.sexpr --model function:model.mjs');
  user.write({ 'a.png': CIRCLES['green.png'] });
  const { journal } = (await user.cli('fork latest --json')).json();
  expect([outputsOf(user.path(journal)), user.read('calls').length]).toEqual([['blue', 'blue'], 3]);
});

test('a sweep is resumed and rescored with the images that it began with', async () => {
  const user = shapeStudy();
  const { journal, status } = await user.sweep(() => 7);
  user.write({ 'a.png': BLUE });
  rmSync(user.path('b.png'));
  await Experiment.resume(journal, { model: seeingModel });
  expect([status, outputsOf(journal)]).toEqual([expect.not.stringMatching('completed'), ['red', 'blue']]);

  user.write({
    'judge.mjs': hook(
      `({ messages }) => JSON.stringify({ reason: 'r', score: Number(messages.at(-1).parts[0].data === '${RED.toString('base64')}') })`,
    ),
    'study.sexpr': `(experiment (dataset "rows.jsonl" (gold answer)) ${ONE} (model judge "function:judge.mjs")
      (scorer isRed (judge judge "{{ input | question }} {{ output }}" (scale 0 1))))`,
  });
  const rescored = await user.cli(['report', journal, '--rescore', 'study.sexpr', '--json']);
  expect(rescored.json().variants[0].scores.isRed.mean, rescored.stderr).toBe(0.5);
});

test.each([
  ['changed', (path) => writeFileSync(path, BLUE), /was changed after the run/],
  ['removed', (path) => rmSync(path), /is missing/],
  [
    'made a link',
    (path, user) => {
      renameSync(path, user.path('elsewhere'));
      symlinkSync(user.path('elsewhere'), path);
    },
    /is missing|is a link/,
  ],
])('verify finds a file that was %s, and no model is sent it', async (_, damage, message) => {
  const user = shapeStudy();
  const [run, sweep] = [await user.run({ input: INPUT, model: () => 7 }), await user.sweep(seeingModel)];
  for (const [Kind, { journal }] of [
    [SimAgent, run],
    [Experiment, sweep],
  ]) {
    await Kind.verify(journal);
    damage(join(journal, nameInRecord(RED)), user);
    await expect(Kind.verify(journal)).rejects.toThrow(message);
  }
  const resumed = await SimAgent.resume(run.journal, { model: () => expect.unreachable() }).catch((error) => ({
    error: error.message,
  }));
  expect(resumed.error).toMatch(message);
});

test('exports hold the image, and show names it', async () => {
  const user = shapeStudy();
  const { journal } = await user.run({ input: INPUT, model: seeingModel });
  const exported = async (format) => (await user.cli(['export', journal, '--format', format])).stdout;
  expect(JSON.parse(await exported('chat')).messages[0].content).toEqual([
    { type: 'image_url', image_url: { url: toDataAddress(RED) } },
    { type: 'text', text: 'Which colour?' },
  ]);
  const hash = nameInRecord(RED).slice(6, -4);
  expect(JSON.parse(await exported('json')).files).toEqual({ [hash]: RED.toString('base64') });
  expect(await exported('otel')).toContain(hash);
  expect((await user.cli(['show', journal])).stdout).toContain(`[image/png ${hash.slice(0, 12)}]`);
});

test("a trial's own folder has its image and no other, and replays anywhere", async () => {
  const user = shapeStudy();
  const { journal } = await user.sweep(seeingModel);
  await user.cli(['export', journal, '--trials', 'out']);
  const elsewhere = study().path('trial');
  cpSync(user.path('out/1-one/1-1'), elsewhere, { recursive: true });
  expect(readFileSync(join(elsewhere, nameInRecord(RED)))).toEqual(RED);
  expect(existsSync(join(elsewhere, nameInRecord(BLUE)))).toBe(false);
  await SimAgent.verify(elsewhere);
  expect((await SimAgent.replay(elsewhere)).output).toBe('red');
});
