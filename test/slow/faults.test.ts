import { readFileSync, rmSync, truncateSync } from 'node:fs';
import { join, relative } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import seedrandom from 'seedrandom';
import { Experiment, SimAgent } from 'sim-agent';
import { expect, test } from 'vitest';
import { drawLikelihoods, drawStudy, replyTo } from '../support/drawn-study.ts';
import { EVERY_ROLE_FILES, everyRoleModel, everyRolePlan } from '../support/every-role.ts';
import { CIRCLES, drawShape, toDataAddress } from '../support/images.ts';
import { pick } from '../support/mutations.ts';
import { filesIn, openingOf, storedEvents, sumOver, wholeEvents } from '../support/records.ts';
import { SEEDS } from '../support/seeds.ts';
import { sendJson, standIn } from '../support/servers.ts';
import { chatReply } from '../support/services.ts';
import { hook, ROOT, study, until } from '../support/study.ts';
import { jsonl, range } from '../support/sweeps.ts';
import { startWorkbench } from '../support/workbench.ts';
import { WORLDS, worldFiles } from '../support/worlds.mjs';

const SEEDS_PER_PLAN = 20;

const seedsPaidIn = (events) =>
  events.filter(({ type, kind }) => type === 'outcome' && kind === 'model').map(({ request }) => request.seed);
const essence = ({ status, reason, output, taints, activations, details, state, digest, usage }) => ({
  status,
  reason,
  output,
  taints,
  activations,
  details,
  state,
  digest,
  calls: usage.calls,
});

/** A refusal is a reply, so it depends on the request alone. */
const refusingModel = (request) => (request.seed % 97 === 0 ? { refusal: 'I cannot.' } : everyRoleModel(request));
/** It thinks aloud now and then, and counts its tokens. */
function pricedModel(request) {
  const reply = refusingModel(request);
  const text = request.seed % 5 === 0 ? `<think>Well.</think>${reply}` : reply;
  return { ...(typeof reply === 'string' ? { text } : reply), inputTokens: 1 + (request.seed % 50), outputTokens: 3 };
}

const FAILING_DISK = `--import ${ROOT}test/support/failing-disk.mjs`;

/** What list, show and the page say that a record has spent.  */
async function shownBy(folder) {
  const [listed, shown] = await Promise.all(
    ['list', 'show latest', 'view latest --out page.html'].map((command) => folder.cli(`${command} --json`)),
  );
  const { run, report } = openingOf(folder.read('page.html'));
  const ofReport = ({ variants, scoring }) => sumUsages([...variants.map(({ usage }) => usage), scoring]);
  return [
    listed.json().at(-1),
    run ? shown.json().find(({ kind }) => kind === 'usage').usage : ofReport(shown.json()),
    run?.usage ?? ofReport(report),
  ];
}
const sumUsages = (usages) => ({
  calls: usages.reduce((sum, { calls }) => sum + calls, 0),
  costUsd: Number(usages.reduce((sum, { costUsd }) => sum + costUsd, 0).toFixed(9)),
});

const ENDINGS = [null, 'invalid_reply', 'refused'];

/** One stretch of a run, with replies out of order, and one fault. A kill leaves some first part of the journal. */
async function stretch(begin, fault, paid, random) {
  const [control, answered, strikesAt] = [new AbortController(), [], Math.floor(random() * 25)];
  let asked = 0;
  const model = async (request) => {
    const strikes = asked++ === strikesAt;
    answered.push(request.seed);
    for (let turns = Math.floor(random() * 3); turns > 0; turns--) await setImmediate();
    if (strikes && fault === 'error') throw new Error('503');
    if (strikes && fault === 'interrupt') control.abort();
    return pricedModel(request);
  };
  const result = await begin({ model, signal: control.signal, jobs: pick([1, 2, 8], random) });
  expect(
    answered.filter((seed) => paid.has(seed)),
    'nothing is paid twice',
  ).toEqual([]);
  if (fault === 'kill' || fault === 'tear') {
    const bytes = readFileSync(join(result.journal, 'events.jsonl'));
    const first = bytes.indexOf(10) + 1;
    const cut = first + Math.floor(random() * (bytes.length - first));
    truncateSync(join(result.journal, 'events.jsonl'), fault === 'kill' ? bytes.lastIndexOf(10, cut - 1) + 1 : cut);
  }
  return result;
}

test.each(Array.from({ length: SEEDS / SEEDS_PER_PLAN }, (_, at) => at))(
  'plan %i of all the roles keeps the four promises through faults',
  async (number) => {
    const { plan, targets } = everyRolePlan(seedrandom(`plan ${number}`));
    const folder = study({ ...EVERY_ROLE_FILES, 'plan.sexpr': plan });
    const { bound } = (await folder.cli('check plan.sexpr --model test --json')).json();
    for (let seed = number * SEEDS_PER_PLAN; seed < (number + 1) * SEEDS_PER_PLAN; seed++) {
      const random = seedrandom(`faults ${seed}`);
      const given = { seed, input: 'text', transcripts: false };
      const unbroken = await folder.run({ ...given, model: pricedModel });
      expect(ENDINGS, unbroken.error).toContain(unbroken.reason);

      let result;
      for (const fault of [1, 2, 3].map(() => pick(['kill', 'tear', 'error', 'interrupt'], random)).concat('none')) {
        const journal = result?.journal;
        const paid = new Set(journal ? seedsPaidIn(wholeEvents(journal)) : []);
        result = await stretch(
          (options) => (journal ? SimAgent.resume(journal, options) : folder.run({ ...given, ...options })),
          fault,
          paid,
          random,
        );
        const replayed = await SimAgent.replay(result.journal);
        const sum = sumOver(wholeEvents(result.journal));
        expect((await SimAgent.verify(result.journal)).digest, `seed ${seed} verifies`).toBe(replayed.digest);
        for (const { usage } of [replayed, (await SimAgent.trace(result.journal)).result])
          expect(usage, `seed ${seed} counts all`).toMatchObject(sum);
        if (!['kill', 'tear'].includes(fault))
          expect(essence(replayed), `seed ${seed} replays`).toEqual(essence(result));
      }
      expect(essence(result), `seed ${seed} ends as an unbroken run`).toEqual(essence(unbroken));

      const events = wholeEvents(result.journal);
      expect(result.usage).toMatchObject(sumOver(events));
      expect(seedsPaidIn(events).length, `seed ${seed} is bounded`).toBeLessThanOrEqual(bound.calls);
      expect(result.activations.length).toBeLessThanOrEqual(bound.activations);
      const undeclared = events.filter(
        ({ type, agent, from }) =>
          type === 'retry' || (type === 'activation' && from !== null && !targets[from].includes(agent)),
      );
      expect(undeclared, `seed ${seed} is declared`).toEqual([]);
      rmSync(folder.path('journal'), { recursive: true });
    }
  },
);

function asChat({ messages, response_format: format, tools = [], seed }) {
  const reply = refusingModel({ messages, schema: format?.json_schema.schema ?? null, tools, seed });
  const { text = '', refusal, toolCalls = [] } = typeof reply === 'string' ? { text: reply } : reply;
  const tool_calls = toolCalls.map((call) => ({
    function: { name: call.name, arguments: JSON.stringify(call.arguments) },
  }));
  return chatReply('', { choices: [{ message: { content: text, refusal, tool_calls }, finish_reason: 'stop' }] });
}

// Rate limits need a server and signals a process, so each plan has only one seed of these.
test.each(Array.from({ length: SEEDS / SEEDS_PER_PLAN }, (_, at) => at))(
  'plan %i pays for nothing twice through rate limits and signals, as counted at the server',
  async (seed) => {
    const random = seedrandom(`server ${seed}`);
    const folder = study({ ...EVERY_ROLE_FILES, 'plan.sexpr': everyRolePlan(seedrandom(`plan ${seed}`)).plan });
    let [served, strike] = [[], () => false];
    const { host } = await standIn(({ body }, response) => {
      if (strike(response)) return;
      served.push(body.seed);
      setTimeout(() => sendJson(response, asChat(body)), Math.random() * 3);
    });
    const start = (args) =>
      folder.start(`${args} --json`, { env: { OPENAI_BASE_URL: host, NODE_OPTIONS: FAILING_DISK } });
    const run = `plan.sexpr --model openai:m --input text --no-transcripts --seed ${seed}`;
    const unbroken = (await start(run).done).json();
    expect(ENDINGS, unbroken.error).toContain(unbroken.reason);

    served = [];
    let result;
    for (const signal of [pick(['SIGINT', 'SIGTERM', 'SIGHUP'], random), undefined]) {
      const { child, done } = start(`${result ? 'resume latest' : run} --jobs ${pick([1, 2, 8], random)}`);
      const [limitAt, signalAt] = [Math.floor(random() * 10), Math.floor(random() * 15)];
      let asked = -1;
      strike = (response) => {
        if (++asked === signalAt && signal) child.kill(signal);
        return asked === limitAt && response.writeHead(pick([429, 503, 529], random)).end();
      };
      const { json, stderr } = await done;
      expect(stderr).not.toContain('NOT SYNCED');
      result = json();
    }
    expect(essence(result)).toEqual(essence(unbroken));
    expect(new Set(served).size, 'nothing is paid twice').toBe(served.length);
    expect((await SimAgent.replay(folder.path(result.journal))).digest).toBe(unbroken.digest);
  },
);

const PLANS = Array.from({ length: SEEDS / SEEDS_PER_PLAN }, (_, at) => at);
const PRICED = '--model-option price=1000,2000';

/** A server whose replies are long enough for a small sweep to fill and compress several files. */
async function servedModel(padding = '') {
  const served = [];
  const { host } = await standIn(({ body }, response) => {
    served.push(JSON.stringify(body));
    const reply = asChat(body);
    if (!body.response_format)
      reply.choices[0].message.content = `<think>${padding}</think>${reply.choices[0].message.content}`;
    setTimeout(() => sendJson(response, reply), Math.random() * 3);
  });
  return { served, env: { OPENAI_BASE_URL: host, NODE_OPTIONS: FAILING_DISK } };
}

test.each(PLANS)(
  'plan %i, killed within a write, shows what its journal paid, and is the same live, cached and forked',
  async (seed) => {
    const random = seedrandom(`kills ${seed}`);
    const folder = study({ ...EVERY_ROLE_FILES, 'plan.sexpr': everyRolePlan(seedrandom(`plan ${seed}`)).plan });
    const { served, env } = await servedModel('Well.');
    const run = `plan.sexpr --model openai:m ${PRICED} --input text --seed ${seed} --cache cache --jobs 8 --json`;
    for (const command of [run, 'resume latest --jobs 8']) {
      await folder.cli(command, { env: { ...env, KILL_IN: 'events.jsonl', KILL_AT: 2 + Math.floor(random() * 20) } });
      const [{ journal }] = (await folder.cli('list --json')).json();
      expect(await shownBy(folder)).toMatchObject(Array(3).fill(sumOver(wholeEvents(folder.path(journal)))));
      await SimAgent.verify(folder.path(journal));
    }
    const live = (await folder.cli('resume latest --json', { env })).json();
    const paid = served.length;
    const repliesOf = ({ journal }) =>
      Object.fromEntries(
        wholeEvents(folder.path(journal)).flatMap(({ type, kind, key, value, raw }) =>
          type === 'outcome' && kind === 'model' ? [[key, { value, raw }]] : [],
        ),
      );
    for (const command of ['fork latest --json', run]) {
      const again = (await folder.cli(command, { env })).json();
      expect(again.digest).toBe(live.digest);
      expect(repliesOf(live)).toMatchObject(repliesOf(again));
    }
    if (live.status === 'completed') expect(served.length).toBe(paid);
  },
);

/** Where a sweep may be killed, and among how many such changes. */
const KILLS = [
  ['writeFileSync .*open-', 60],
  ['appendFileSync .*closed.jsonl.gz', 1],
  ['rmSync .*open-', 1],
  ['index.json', 2],
  ['writeFileSync .*events.jsonl', 12],
  ['trials.(csv|jsonl)|report.json', 6],
];

test.each(PLANS)('sweep %i loses only its calls in flight to kill -9, also while it compresses', async (seed) => {
  const random = seedrandom(`sweep ${seed}`);
  const JOBS = 4;
  const folder = study({
    'rows.jsonl': Array.from({ length: 30 }, (_, n) => JSON.stringify({ question: `Task ${n}` })).join('\n'),
    'plan.sexpr':
      '(system (entry W) (agent W (role worker) (samples 2) (prompt "{{ input.question }}") (send-to V)) (agent V (role vote)))',
    'score.mjs': hook('async ({ ask, output }) => (await ask(String(output))).length % 2'),
    'study.sexpr': `(experiment (dataset "rows.jsonl") (limits (max_cost_usd 99)) (model default "openai:m" (price 1000 2000)) (variant one (plan "plan.sexpr"))
      (scorer odd (score-file "score.mjs") (limits (max_hook_calls 1))))`,
  });
  const { served, env } = await servedModel('Well. '.repeat(15_000));
  const sweep = `sweep study.sexpr --model openai:m ${PRICED} --seed ${seed} --jobs ${JOBS} --json`;
  const unbroken = (await folder.cli(`${sweep} --journal-dir unbroken`, { env })).json();
  const requests = served.splice(0).length;
  const workbench = await startWorkbench(folder);
  let journal;
  for (const [place, most] of KILLS) {
    const before = journal ? sumOver([...wholeEvents(journal), ...storedEvents(journal)]).calls : 0;
    const sent = served.length;
    const { code, stderr } = await folder.cli(journal ? `resume latest --jobs ${JOBS}` : sweep, {
      env: { ...env, KILL_IN: place, KILL_AT: 1 + Math.floor(random() * most) },
    });
    expect([place, code, stderr]).toEqual([place, null, expect.not.stringContaining('NOT SYNCED')]);
    journal ??= folder.path((await folder.cli('list --json')).json()[0].journal);
    const sum = sumOver([...wholeEvents(journal), ...storedEvents(journal)]);
    expect(served.length - sent - (sum.calls - before), `${place} loses only the calls in flight`).toBeLessThanOrEqual(
      JOBS,
    );
    expect(await shownBy(folder), place).toMatchObject(Array(3).fill(sum));
    // One workbench follows it through all the kills, and reads only what is new.
    const readFollowed = async () => (await workbench.ask('opening', { record: relative(folder.dir, journal) })).report;
    await expect
      .poll(readFollowed, { message: place, timeout: 60_000 })
      .toEqual(openingOf(folder.read('page.html')).report);
    expect((await Experiment.verify(journal)).digest).toBe((await Experiment.replay(journal)).digest);
  }
  const report = (await folder.cli('resume latest --json', { env })).json();
  // The server refuses some of the scorer's questions, which leaves those scores missing.
  expect([report.problems, report.digest, report.scoring.calls]).toEqual([
    unbroken.problems,
    unbroken.digest,
    unbroken.scoring.calls,
  ]);
  expect(sumOver([...wholeEvents(journal), ...storedEvents(journal)]).calls, 'each reply is journalled once').toBe(
    requests,
  );
  await Experiment.replay(journal, { expect: unbroken.digest });
});

test.each(PLANS)('sweep %i of images and likelihoods loses no file and no metric to kill -9', async (seed) => {
  const random = seedrandom(`files ${seed}`);
  const drawn = range(12, (n) => toDataAddress(drawShape('blue', 'square', 20 + n)));
  const folder = study({
    ...CIRCLES,
    'rows.jsonl': jsonl(range(12, (n) => ({ n, image: pick(Object.keys(CIRCLES), random), answer: n % 2 }))),
    'plan.sexpr': `(system (model default "openai:m") (entry A)
      (agent A (role worker) (prompt-file "prompt.mjs") (pick-by likelihood (labels 0 1))))`,
    'prompt.mjs': hook(
      `({ input }) => [{ role: 'user', content: 'Alike?', parts: [input.image, ${JSON.stringify(drawn)}[input.n]] }]`,
    ),
    'surest.mjs': hook('({ trials }) => Math.max(...trials.map(({ confidence }) => confidence))'),
    'study.sexpr': `(experiment (dataset "rows.jsonl" (gold answer)) (variant one (plan "plan.sexpr"))
      (scorer right (match exact)) (metric calibration ece right) (metric-file "surest.mjs"))`,
  });
  const { host, requests } = await standIn(({ body }, response) =>
    sendJson(response, drawLikelihoods(body.seed + JSON.stringify(body.messages).length)),
  );
  const env = { OPENAI_BASE_URL: host, NODE_OPTIONS: FAILING_DISK };
  const sweep = `sweep study.sexpr --seed ${seed} --json`;
  const unbroken = (await folder.cli(`${sweep} --journal-dir unbroken`, { env })).json();
  expect([unbroken.status, requests.splice(0).length]).toEqual(['completed', 12]);
  const kills = [
    'writeFileSync .*events.jsonl',
    'writeFileSync .*files/',
    'renameSync .*files/',
    'writeFileSync .*open-',
  ];
  let lost = 0;
  for (const [at, place] of kills.entries()) {
    const { code } = await folder.cli(at > 0 ? 'resume latest' : sweep, {
      env: { ...env, KILL_IN: place, KILL_AT: 2 + Math.floor(random() * 2) },
    });
    expect(code, place).toBeNull();
    const { journal, calls } = (await folder.cli('list --json')).json()[0];
    await Experiment.verify(folder.path(journal));
    // A file is written before its call is sent.
    const inFlight = place.endsWith('files/') ? 0 : 1;
    expect(requests.length - calls - lost, `${place} loses only a call in flight`).toBeLessThanOrEqual(inFlight);
    lost = requests.length - calls;
  }
  const report = (await folder.cli('resume latest --json', { env })).json();
  const filesOf = ({ journal }) => filesIn(folder.path(journal, 'files'));
  expect([report.digest, report.metrics, filesOf(report)]).toEqual([
    unbroken.digest,
    unbroken.metrics,
    filesOf(unbroken),
  ]);
  expect(requests.length, 'nothing is paid twice').toBe(12 + lost);
  await Experiment.replay(folder.path(report.journal), { expect: unbroken.digest });
});

/** For each command, a study that decides as it goes. */
const DECIDING = {
  sweep: {
    'rows.jsonl': jsonl(range(42, (n) => ({ question: `Task ${n}`, answer: n % 21 ? 'yes' : '' }))),
    'plan.sexpr': `(system (params (word "")) (model default "function:echo.mjs") (entry A)
      (agent A (role worker) (prompt "{{ input.question }} {{ params.word }}")))`,
    'echo.mjs': hook("({ messages }) => messages.at(-1).content.split(' ').at(-1).replaceAll(',', ' ')"),
    'study.sexpr': `(experiment (dataset "rows.jsonl" (gold answer) (unreadable skip))
      (variant v (plan "plan.sexpr") (grid (word "yes" "so yes" "no" "well,yes,then")))
      (scorer right (match exact)) (scorer said (match text)) (race right))`,
  },
  optimize: worldFiles(
    WORLDS.large,
    '(split (feedback 2) (selection 4) (test 2)) (generations 2) (children 2) (tune Solver prompt)',
    8,
  ),
};

const decisionsIn = (journal) =>
  wholeEvents(journal).flatMap(({ seq: _, hash: __, ...event }) => (/^(drop|choice)$/.test(event.type) ? [event] : []));

test.each(PLANS.flatMap((seed) => Object.keys(DECIDING).map((command) => [command, seed])))(
  '%s %i journals the same drops and choices through kill -9, and exports the trials that it has',
  async (command, seed) => {
    const random = seedrandom(`decisions ${seed}`);
    const folder = study(DECIDING[command]);
    const begin = `${command} study.sexpr --seed ${seed} --jobs 4 --json`;
    const unbroken = (await folder.cli(`${begin} --journal-dir unbroken`)).json();
    const decisions = decisionsIn(folder.path(unbroken.journal));
    expect(decisions).not.toEqual([]);
    // Each stretch writes a fifth to a quarter of the journal, so kills fall on both sides of the race's drop.
    const lines = wholeEvents(folder.path(unbroken.journal)).length;
    let journal;
    for (const attempt of range(3)) {
      const { code } = await folder.cli(journal ? 'resume latest --jobs 4' : begin, {
        env: {
          NODE_OPTIONS: FAILING_DISK,
          KILL_IN: 'writeFileSync .*events.jsonl',
          KILL_AT: Math.ceil(lines / (4 + random())),
        },
      });
      expect(code, 'it is killed').toBeNull();
      journal ??= folder.path((await folder.cli('list --json')).json()[0].journal);
      expect((await Experiment.verify(journal)).digest).toBe((await Experiment.replay(journal)).digest);
      expect((await folder.cli('list --json')).json()[0]).toMatchObject(
        sumOver([...wholeEvents(journal), ...storedEvents(journal)]),
      );
      const out = folder.path(`out-${attempt}`);
      await folder.cli(['export', journal, '--trials', out]);
      const exported = filesIn(out).filter((name) => name.endsWith('events.jsonl'));
      expect(sumOver(exported.flatMap((name) => wholeEvents(join(out, name, '..'))))).toEqual(
        sumOver(storedEvents(journal)),
      );
    }
    const report = (await folder.cli('resume latest --json')).json();
    expect([report.status, report.digest]).toEqual(['completed', unbroken.digest]);
    expect(decisionsIn(journal)).toEqual(decisions);
    if (command === 'sweep') {
      const { rows, doubtful, range: allowed } = report.variants[3].scores.said;
      expect([report.skippedRows, doubtful, allowed]).toEqual([2, rows, [0, 1]]);
      expect(report.flaws).toEqual(unbroken.flaws);
    }
    expect(sumOver([...wholeEvents(journal), ...storedEvents(journal)]), 'each reply is journalled once').toEqual(
      sumOver([...wholeEvents(folder.path(unbroken.journal)), ...storedEvents(folder.path(unbroken.journal))]),
    );
  },
);

test.each(PLANS)(
  'sweep %i of programs and MCP servers pays for nothing twice when its trials start over',
  async (seed) => {
    const random = seedrandom(`starting over ${seed}`);
    let [served, strike] = [[], () => {}];
    const { host } = await standIn(({ body }, response) => {
      served.push(JSON.stringify(body));
      strike();
      setTimeout(() => sendJson(response, replyTo(body)), Math.random() * 3);
    });
    const folder = study(drawStudy(random, 1)(host, 'csv', false));
    const flags = '--sandbox none --json';
    const unbroken = (await folder.cli(`sweep study.sexpr --journal-dir unbroken ${flags}`)).json();
    const requests = served.splice(0).length;
    let report;
    for (const signal of ['SIGINT', 'SIGTERM', undefined]) {
      const { child, done } = folder.start(`${report ? 'resume latest' : 'sweep study.sexpr'} --jobs 2 ${flags}`);
      let left = Math.floor(requests * (0.2 + 0.2 * random()));
      strike = () => left-- === 0 && signal && child.kill(signal);
      report = (await done).json();
      await Experiment.replay(folder.path(report.journal), { expect: report.digest });
    }
    const costsOf = ({ variants }) => variants.map(({ usage }) => [usage.calls, usage.inputTokens]);
    expect([report.digest, costsOf(report)]).toEqual([unbroken.digest, costsOf(unbroken)]);
    expect([served.length, new Set(served).size], 'nothing is paid twice').toEqual([requests, requests]);
  },
);

test.each(PLANS)('a branch and a why of plan %i keep the four promises through faults', async (seed) => {
  const random = seedrandom(`why ${seed}`);
  const files = {
    ...EVERY_ROLE_FILES,
    'plan.sexpr': everyRolePlan(seedrandom(`plan ${seed}`), { most: 3 }).plan,
    // Half fail by luck, and two failures are needed for any seed.
    'rows.jsonl': jsonl(range(24, (n) => ({ n }))),
    'luck.mjs': hook('({ result }) => Number.parseInt(result.digest.slice(0, 4), 16) % 2'),
    'study.sexpr':
      '(experiment (dataset "rows.jsonl") (variant one (plan "plan.sexpr")) (scorer luck (score-file "luck.mjs")))',
  };
  const [user, plain] = [study(files), study(files)];
  const { served, env } = await servedModel();
  const sweep = `sweep study.sexpr --model openai:m ${PRICED} --seed ${seed} --json`;
  const why = 'why latest --explain 2 --reruns 16 --json';
  await plain.cli(sweep, { env });
  const unbroken = (await plain.cli(`${why} --limit max_cost_usd=1000`, { env })).json();
  expect(unbroken.explanations.map(({ obstacle }) => obstacle)).toEqual([undefined, undefined]);

  served.length = 0;
  await user.cli(sweep, { env });
  const ofSweep = served.length;
  const capUsd = (unbroken.paid.costUsd * random()) / 2;
  const capped = (await user.cli(`${why} --limit max_cost_usd=${capUsd}`, { env })).json();
  expect(capped.status).toBe('limit');
  const resume = `resume latest --limit max_cost_usd=1000 --jobs ${pick([1, 2, 8], random)} --json`;
  const { child, done } = user.start(resume, { env });
  const signalAt = served.length + 1 + (random() * unbroken.paid.calls) / 3;
  await until(() => served.length >= signalAt || child.exitCode !== null);
  child.kill('SIGINT');
  await done;
  await Experiment.replay(user.path(capped.journal));
  const ended = (await user.cli(resume, { env })).json();
  expect([ended.digest, ended.paid.calls]).toEqual([unbroken.digest, unbroken.paid.calls]);
  expect(served.length - ofSweep, 'it is bounded').toBeLessThanOrEqual(ended.mostCalls);
  await Experiment.replay(user.path(ended.journal), { expect: unbroken.digest });

  const trial = user.path(ended.journal, ended.explanations[0].trial);
  const keys = (await SimAgent.trace(trial)).steps.flatMap(({ effects }) =>
    effects.filter(({ kind }) => kind === 'model'),
  );
  const branch = (
    await user.cli(['fork', trial, '--at', pick(keys, random).key, '--jobs', '4', '--json'], { env })
  ).json();
  expect(await SimAgent.replay(user.path(branch.journal))).toMatchObject({
    digest: branch.digest,
    scores: { luck: expect.any(Number) },
  });
  expect(new Set(served).size, 'nothing is paid twice').toBe(served.length);
});
