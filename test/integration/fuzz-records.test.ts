// A sweep's store of trials, and its file of labels.
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { parse } from 'csv-parse/sync';
import { stringify } from 'csv-stringify/sync';
import { Experiment, SimAgent } from 'sim-agent';
import { expect, test } from 'vitest';
import { fuzz, RAW_ERROR, ROUNDS, readOrRefuse, TIMEOUT_MS } from '../support/fuzzing.ts';
import { favouredRows, judgedStudy, summariesOf, truthOf } from '../support/labels.ts';
import {
  chained,
  damagedBytes,
  displace,
  garbled,
  mutatedEvents,
  mutatedLines,
  mutateValue,
  pick,
} from '../support/mutations.ts';
import { eventsOf } from '../support/study.ts';
import { experiment, jsonl, ONE, range } from '../support/sweeps.ts';
import { startWorkbench } from '../support/workbench.ts';

const options = { timeout: TIMEOUT_MS };
const TRIALS = ['1-one/1-1', '2-two/1-1', '1-one/2-1', '2-two/2-1', '1-one/3-1', '2-two/3-1'];
const COMMANDS = [
  'show TRIAL',
  'view SWEEP --out page.html',
  'export SWEEP --trials out',
  'export SWEEP --format inspect --out out',
  'export SWEEP --format chat',
  'export TRIAL --format otel',
  'export SWEEP --transcripts',
  'view TRIAL --out page.html',
];
const model = ({ input, agent }) => ({ text: `${agent} ${input.n % 2}`, inputTokens: 5, outputTokens: 2 });

/** One sweep as it ended, and as a kill left it: with a closed file, an open one, and a trial half done. */
async function recordSweeps() {
  const user = experiment(
    `(dataset "d.jsonl" (gold a)) ${ONE} (variant two (plan "two.sexpr")) (scorer right (match contains))`,
    {
      'd.jsonl': jsonl(range(3, (n) => ({ n, a: 1 }))),
      'two.sexpr': `(system (model default "test") (entry B)
      (agent B (role worker) (prompt "Try {{ input.n }}") (send-to C)) (agent C (role worker) (prompt "Again {{ input.n }}")))`,
    },
  );
  const stop = new AbortController();
  let calls = 0;
  const stopping = (request) => {
    if (++calls === 4) stop.abort();
    return model(request);
  };
  const { journal } = await user.sweep(stopping, { jobs: 1, signal: stop.signal });
  const copying = (request) => {
    if (request.agent === 'C')
      cpSync(journal, user.path('.killed'), { recursive: true, filter: (path) => !path.includes('/lock.') });
    return model(request);
  };
  await Experiment.resume(journal, { model: copying, jobs: 1 });
  cpSync(journal, user.path('.ended'), { recursive: true });
  return { ...user, journal };
}

/** Rewrites the text of a file of the store, packed or not. */
function editText(file, edit) {
  const [unpack, pack] = file.endsWith('.gz') ? [gunzipSync, gzipSync] : [String, String];
  writeFileSync(file, pack(edit(String(unpack(readFileSync(file))))));
}

function damageStore(sweep, random) {
  const file = join(sweep, 'trials', pick(readdirSync(join(sweep, 'trials')), random));
  const kind = random();
  if (kind < 0.4) writeFileSync(file, damagedBytes(readFileSync(file), random));
  else if (kind < 0.8) editText(file, (text) => mutatedLines(text, random));
  else if (kind < 0.86)
    cpSync(file, join(sweep, `trials/open-${pick([0, 1, 500, 99999, '007', '9'.repeat(30)], random)}.jsonl`), {
      force: false,
    });
  else displace(kind < 0.96 ? file : join(sweep, 'trials'), random);
  if (kind < 0.86 && random() < 0.5) rmSync(join(sweep, 'trials/index.json'), { force: true });
}

/** Edits one trial and chains it anew. All the lines then lie in one file, with whole first events. */
function forgeTrial(sweep, random) {
  const path = (name) => join(sweep, 'trials', name);
  const parseLines = (text) =>
    String(text)
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  const shared = new Map(parseLines(readFileSync(path('shared.jsonl'))).map(({ id, ...fields }) => [id, fields]));
  const open = readdirSync(path('')).find((name) => name.startsWith('open-'));
  const trials = new Map();
  for (const { trial, shared: id, ...event } of parseLines(
    gunzipSync(readFileSync(path('closed.jsonl.gz'))) + (open ? readFileSync(path(open)) : ''),
  ))
    trials.set(trial, [...(trials.get(trial) ?? []), { ...shared.get(id), ...event }]);
  const chosen = pick([...trials.keys()], random);
  trials.set(chosen, mutatedEvents(trials.get(chosen), random));
  const text = [...trials].map(([trial, events]) => chained(events).replace(/^\{/gm, `{"trial":${trial},`)).join('');
  for (const name of ['index.json', 'closed.jsonl.gz', open ?? []].flat()) rmSync(path(name), { force: true });
  writeFileSync(path(open ? 'open-0.jsonl' : 'closed.jsonl.gz'), open ? text : gzipSync(text));
  return chosen;
}

const scoresOf = ({ status, variants }) => [status, variants.map(({ scores }) => scores.right?.mean)];
const READERS = {
  report: async (sweep) => (await Experiment.report(sweep)).variants,
  trials: (sweep) =>
    [...Experiment.trials(sweep)].map(({ output, calls, 'score.right': score }) => [output, calls, score]),
  calls: (sweep) =>
    [...Experiment.calls(sweep)].map(({ agent, inputTokens, outputTokens, costUsd }) => [
      agent,
      inputTokens,
      outputTokens,
      costUsd,
    ]),
  find: async (sweep) => JSON.stringify(await Experiment.find(sweep, 'C 1')).replaceAll(sweep, ''),
};

test('a damaged or forged store of trials is refused, or gives the same figures', options, async () => {
  const user = await recordSweeps();
  const { send, locate } = await startWorkbench(user);
  const expected = { resume: scoresOf(await Experiment.report(user.journal)) };
  for (const [name, read] of Object.entries(READERS)) expected[name] = await read(user.journal);
  const attempt = (read) => readOrRefuse(/\/trials/, read);
  let round = 0;
  await fuzz('store', ROUNDS / 10, 0.1, async (random) => {
    for (const name of ['journal', 'out']) rmSync(user.path(name), { recursive: true, force: true });
    const [record, hasEnded, isForged] = [`journal/copy${++round}`, random() < 0.5, random() < 0.5];
    const sweep = user.path(record);
    cpSync(user.path(hasEnded ? '.ended' : '.killed'), sweep, { recursive: true });
    const trial = `${record}/trials/${TRIALS[(isForged ? forgeTrial : damageStore)(sweep, random)] ?? pick(TRIALS, random)}`;
    const { refusal } = await attempt(() => Experiment.verify(sweep));
    for (const [name, read] of Object.entries(READERS)) {
      const { value } = await attempt(() => read(sweep));
      // A killed sweep may have lost its last lines.
      if (value && hasEnded) expect(value, name).toEqual(expected[name]);
    }
    await attempt(() => SimAgent.trace(user.path(trial)));
    const cell = { line: trial.at(-3), variant: /one|two/.exec(trial)[0] };
    const [name, keys] = pick(
      [['table', { q: 'C 1' }], ['table'], ['transcript', cell], ['opening', { record: trial }]],
      random,
    );
    const { status, text } = await send(locate(name, { record, ...keys }));
    if (status === 500 || RAW_ERROR.test(text)) throw new Error(`${name}: ${text}`);
    // A process costs more than all the rest.
    if (round % 10 === 0) {
      const { code, stderr } = await user.cli(pick(COMMANDS, random).replace('SWEEP', record).replace('TRIAL', trial));
      if (code === 1 || RAW_ERROR.test(stderr)) throw new Error(stderr);
    }
    const { value: resumed } = await attempt(() => Experiment.resume(sweep, { model }));
    expect(resumed?.error ?? '').not.toMatch(RAW_ERROR);
    if (resumed?.status === 'completed' && !isForged) {
      expect(scoresOf(resumed), 'resume').toEqual(expected.resume);
      if (!refusal) await expect(Experiment.verify(sweep)).resolves.toBeDefined();
    }
    if (refusal) throw refusal;
  });
});

test(
  'a mutated file of labels is refused, or is read and written anew with no label and no note lost',
  options,
  async () => {
    const user = judgedStudy({ rows: favouredRows(6) });
    const { journal } = await user.run();
    const { send, locate, origin } = await startWorkbench(user);
    await user.label(journal, 4, (line, at) => (at < 6 ? truthOf(line) : ''));
    const sound = stringify(
      user.readLabels().map((line, at) => ({ ...line, note: `note${at}x` })),
      { header: true },
    );
    const readLabels = async () => {
      const report = await user.rescore(journal);
      const { labelLines } = eventsOf(report.journal)[0].scorers[0];
      rmSync(report.journal, { recursive: true });
      for (const { agreement = 0 } of summariesOf(report)) expect(agreement >= 0 && agreement <= 1).toBe(true);
      return labelLines.flatMap(({ variant, row, label }) => (label === null ? [] : `${variant} ${row} ${label}`));
    };
    const mutateCells = (text, random) => {
      const rows = parse(text);
      const [row, at] = [pick(rows, random), Math.floor(random() * rows[0].length)];
      if (random() < 0.5)
        row[at] = pick(pick([row, pick(rows, random), rows.map((other) => other[at])], random), random);
      else mutateValue(row, random);
      return stringify(rows);
    };
    await fuzz('labels', ROUNDS / 5, 0.15, async (random) => {
      const mutate = pick(
        [garbled, mutatedLines, mutateCells, mutateCells, (text) => damagedBytes(Buffer.from(text), random)],
        random,
      );
      user.write({ 'labels.csv': mutate(sound, random) });
      const given = user.read('labels.csv');
      const { value: before, refusal } = await readOrRefuse(/labels\.csv/, readLabels);
      const drawn = await send(locate('labels', { record: relative(user.dir, journal), count: 6 }));
      expect(drawn.status, drawn.text).toBeOneOf(refusal ? [200, 422] : [200]);
      expect(user.read('labels.csv')).toBe(given);
      if (drawn.status === 200) {
        const { sheet, open } = JSON.parse(drawn.text);
        const body = JSON.stringify({ sheet, place: open[0].place, keys: ['y'] });
        expect((await send(locate('label'), { method: 'POST', body, headers: { origin } })).status).toBe(204);
        const lost = (given.match(/note\dx/g) ?? []).filter((note) => !user.read('labels.csv').includes(note));
        if (lost.length > 0) throw new Error(`Lost ${lost} of ${given.slice(0, 300)}`);
      }
      if (refusal) throw refusal;
      expect(await readLabels().catch(({ message }) => message)).toEqual(expect.arrayContaining(before));
    });
  },
);
