// A study has one result. This runs a drawn study plainly, then under drawn changes, and compares each trial.

import { existsSync } from 'node:fs';
import { relative } from 'node:path';
import seedrandom from 'seedrandom';
import { Experiment } from 'sim-agent';
import { expect, onTestFinished, vi } from 'vitest';
import { drawStudy, FORMATS, replyTo } from './drawn-study.ts';
import { serveFiles } from './file-server.ts';
import { pick } from './mutations.ts';
import { sendJson, standIn } from './servers.ts';
import { chatReply } from './services.ts';
import { study } from './study.ts';
import { range } from './sweeps.ts';
import { keepWatching, startWorkbench } from './workbench.ts';

const finishing = (finish_reason) => (response) =>
  sendJson(response, chatReply('', { choices: [{ message: { content: 'Half a sente' }, finish_reason }] }));
const failing = (status, message, headers) => (response) => sendJson(response, { error: { message } }, status, headers);

/** What may go wrong with a server, and says nothing of the subject. */
const FAULTS = [
  failing(429, 'Slow down', { 'retry-after': '0' }),
  failing(500, 'Oops'),
  failing(503, 'Loading'),
  (response, body) => failing(400, `Unsupported value in ${JSON.stringify(body.messages)}`)(response),
  finishing('network_error'),
  finishing('never_heard_of'),
  (response) =>
    sendJson(
      response,
      chatReply('', { choices: [{ message: { content: 'Half' }, finish_reason: 'stop', error: { code: 502 } }] }),
    ),
  (response) => response.destroy(),
  (response) => response.writeHead(200, { 'content-type': 'application/json' }).end('{"choices": [{"mess'),
];

/** Each trial's end, by its place in the study. */
function readTrials(journal) {
  return new Map([...Experiment.trials(journal)].map((line) => [`${line.variant}/${line.row}/${line.repeat}`, line]));
}
const scoresOf = (line) => Object.entries(line).filter(([name]) => name.startsWith('score.'));
const listDoubts = (line) =>
  Object.entries(line).filter(([name]) =>
    /^(doubt|otherAnswer|otherScore|confidence|label|criteria|class|steps)\./.test(name),
  );
const essence = ({ status, reason, output, taints, calls, ...line }) => ({
  status,
  reason,
  output,
  taints,
  calls,
  scores: scoresOf(line),
  doubts: listDoubts(line),
});
const summariesOf = ({ variants, metrics }) =>
  Object.fromEntries(
    variants.map(({ name, scores }) => [name, [scores, Object.values(metrics).map((each) => each.variants[name])]]),
  );

const listDesigns = async (journal) =>
  (await Experiment.frontier(journal)).designs.map(({ plan: _, ...design }) => design);

/** Where one variant's answers were lost, and what a few reruns make of one of its failures. */
async function askWhy(journal, options) {
  const choice = { variant: 'a', scorer: 'said', ...options };
  const { failures, gates, routes } = await Experiment.why(journal, choice);
  const explained =
    failures.length > 0 ? await Experiment.why(journal, { ...choice, explain: 1, reruns: 3 }) : undefined;
  const [{ trial: _, ...explanation } = {}] = explained?.explanations ?? [];
  expect(explanation.obstacle).toBeUndefined();
  return {
    failures: failures.map(({ example: _, ...failure }) => failure),
    gates,
    routes,
    explanation,
    usage: explained?.usage.calls,
  };
}

function expectNoOtherScore(journal, plain, note) {
  for (const [place, line] of readTrials(journal))
    for (const [name, score] of scoresOf(line))
      if (score !== null) expect(score, `${note}: ${name} of ${place}, ${line.reason}`).toBe(plain.get(place)[name]);
}

/** Gives a study's files with its rows at an address, beside their images. The first download of each file is cut. */
async function moveRowsToServer(files, format, outside) {
  const [name] = FORMATS[format];
  const asked = [];
  const served = Object.fromEntries(Object.entries(files).map(([path, bytes]) => [`/${path}`, bytes]));
  const { url } = await serveFiles(served, (path, _, response) => {
    const isFirst = !asked.includes(path);
    asked.push(path);
    if (isFirst) response.writeHead(200, { 'content-length': 9999 }).write('half', () => response.destroy());
    return isFirst;
  });
  vi.stubEnv('XDG_CACHE_HOME', outside.path('downloads'));
  vi.stubEnv('SIM_AGENT_MIRROR', '');
  onTestFinished(() => {
    vi.unstubAllEnvs();
    expect(asked, 'the rows are downloaded').toContain(`/${name}`);
    expect(asked.length, 'each file comes whole once').toBe(2 * new Set(asked).size);
  });
  const { [name]: _, ...rest } = files;
  return { ...rest, 'study.sexpr': files['study.sexpr'].replace(`"${name}"`, `"${url}/${name}"`) };
}

/** With `startRedis`, the queue is among the changes. */
export async function checkInvariance(seed, { sandbox, startRedis }) {
  const random = seedrandom(`invariance ${seed}`);
  // An environment needs a sandbox, and takes no draw.
  const filesFor = drawStudy(random, undefined, sandbox !== 'none' && seed % 2 === 0);
  const chance = (share) => random() < share;
  const changes = {
    jobs: pick([1, 2, 8], random),
    format: pick(Object.keys(FORMATS), random),
    isReversed: chance(0.5),
    cache: pick(['none', 'none', 'cold', 'half', 'warm'], random),
    isQueued: chance(0.25) && startRedis !== undefined,
    faultShare: pick([0, 0.03, 0.1], random),
    stops: range(pick([0, 1, 2], random), () => ({ how: chance(0.3) ? 'kill' : 'interrupt', after: random() })),
    // These take no draw, so that each seed keeps its other changes.
    isDownloaded: seed % 3 === 1,
    isWatched: seed % 3 === 0,
  };
  const note = `seed ${seed}, ${JSON.stringify(changes)}`;

  // Requests come in any order, so what befalls them is drawn apart from the study and its changes.
  const luck = seedrandom(`luck ${seed}`);
  const server = { faultShare: 0, inFlight: 0, onRequest: () => {}, served: [] };
  const { host } = await standIn(({ body }, response) => {
    server.onRequest();
    if (luck() < server.faultShare) return pick(FAULTS, luck)(response, body);
    if (server.inFlight > 0 && luck() < server.faultShare)
      return failing(500, 'Context size has been exceeded.')(response);
    server.inFlight += 1;
    server.served.push(JSON.stringify(body));
    setTimeout(() => {
      server.inFlight -= 1;
      sendJson(response, replyTo(body));
    }, luck() * 4);
  });

  const [first, outside] = [study(filesFor(host, 'jsonl', false)), study()];
  const changed = filesFor(host, changes.format, changes.isReversed);
  const second = study(changes.isDownloaded ? await moveRowsToServer(changed, changes.format, outside) : changed);
  const given = (user) => ({ file: user.path('study.sexpr'), journalDir: user.path('journal'), seed, sandbox });
  const cache = changes.cache === 'none' ? undefined : outside.path('cache');
  const report = await new Experiment({ ...given(first), cache: changes.cache === 'warm' ? cache : undefined }).run();
  const plain = readTrials(report.journal);
  const requests = server.served.splice(0).length;
  expect(
    [...plain.values()].filter(({ reason }) => /_(error|blocked|timeout)$/.test(reason) && reason !== 'scorer_error'),
    note,
  ).toEqual([]);
  expect([report.rows, report.skippedRows], note).toEqual([2, 1]);
  if (changes.cache === 'half') await new Experiment({ ...given(first), cache, limitRows: 1 }).run();

  const queue = changes.isQueued ? (await startRedis()).url : undefined;
  const workers = new AbortController();
  const working =
    queue &&
    Experiment.worker({
      queue,
      study: second.dir,
      jobs: changes.jobs,
      sandbox,
      cache,
      lockS: 2,
      signal: workers.signal,
    });
  const findJournal = async () =>
    existsSync(second.path('journal')) && (await second.cli('list --json')).json()[0]?.journal;
  let journal;
  /** Runs or resumes the changed study, until it ends or is stopped. */
  async function goOn(stop) {
    let left = stop ? Math.floor(stop.after * requests * 0.7) : Number.POSITIVE_INFINITY;
    const { jobs } = changes;
    if (stop?.how === 'kill') {
      const flags = Object.entries({ jobs, cache, queue, sandbox }).flatMap(([name, value]) =>
        value ? [`--${name}`, String(value)] : [],
      );
      const { child, done } = second.start([
        ...(journal ? ['resume', journal] : ['sweep', 'study.sexpr', '--seed', String(seed)]),
        ...flags,
      ]);
      server.onRequest = () => left-- === 0 && child.kill('SIGKILL');
      await done;
      journal ??= second.path(await findJournal());
      return undefined;
    }
    const control = new AbortController();
    server.onRequest = () => left-- === 0 && control.abort();
    const options = { jobs, cache, queue, sandbox, signal: control.signal };
    const ended = await (journal
      ? Experiment.resume(journal, options)
      : new Experiment({ ...given(second), ...options }).run());
    journal = ended.journal;
    return ended;
  }

  const workbench = changes.isWatched && (await startWorkbench(second));
  const stopWatching = workbench && keepWatching(workbench);

  try {
    server.faultShare = changes.faultShare;
    for (const stop of [...changes.stops, undefined]) {
      await goOn(stop);
      expectNoOtherScore(journal, plain, note);
    }
    server.faultShare = 0;
    const ended = await goOn();
    if (workbench) {
      expect(await stopWatching(), `${note}: the workbench reads it at any moment`).toEqual([]);
      const readShown = async () =>
        summariesOf((await workbench.ask('opening', { record: relative(second.dir, journal) })).report);
      await expect.poll(readShown, { message: note, timeout: 60_000 }).toEqual(summariesOf(report));
    }
    const trials = readTrials(journal);
    for (const [place, line] of plain) expect(essence(trials.get(place)), `${note}: ${place}`).toEqual(essence(line));
    expect(summariesOf(ended), note).toEqual(summariesOf(report));
    expect([ended.curves, ended.ranking, ended.games, ended.classes], note).toEqual([
      report.curves,
      report.ranking,
      report.games,
      report.classes,
    ]);
    // Of two designs that tie, the one that is declared first is chosen.
    if (report.curves?.e && !changes.isReversed)
      expect(await listDesigns(journal), note).toEqual(await listDesigns(report.journal));
    expect(ended.skippedRows, note).toBe(report.skippedRows);
    if (changes.cache === 'warm') expect(server.served, `${note}: nothing is paid twice`).toEqual([]);
    if (!cache && changes.faultShare === 0 && changes.stops.length === 0)
      expect(ended.paid, `${note}: the same is paid`).toEqual(report.paid);
    expect(await askWhy(journal, { sandbox, jobs: changes.jobs }), note).toEqual(
      await askWhy(report.journal, { sandbox }),
    );
    await Experiment.replay(journal, { expect: ended.digest });
    await Experiment.verify(journal);
  } finally {
    workers.abort();
    await working;
  }
}
