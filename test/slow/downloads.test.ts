import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { serveFiles, serveHub, sha256 } from '../support/file-server.ts';
import { eventsOf, hook, study } from '../support/study.ts';

const rows = (...numbers) =>
  numbers.map((n) => `${JSON.stringify({ question: `${n}+${n}`, answer: 2 * n })}\n`).join('');
const SUMS = rows(1, 2, 3);
const COMMIT = 'c0ffee'.repeat(7).slice(0, 40);
const HUB = `hf://datasets/lab/sums@${COMMIT}`;

function studyAt(address, options = '', files = {}) {
  const folder = study({
    'study.sexpr': `(experiment (dataset "${address}" (gold answer) ${options})
      (variant one (plan "plan.sexpr")) (scorer right (match number)))`,
    'plan.sexpr':
      '(system (model default "function:./add.mjs") (entry A) (agent A (role worker) (prompt "{{ input | question }}")))',
    'add.mjs': hook('({ input }) => String(2 * parseInt(input.question))'),
    ...files,
  });
  const cli = (args, env) =>
    folder.cli(args, { env: { XDG_CACHE_HOME: folder.path('cache'), SIM_AGENT_MIRROR: '', HF_TOKEN: '', ...env } });
  const kept = () => readdirSync(folder.path('cache/sim-agent/downloads')).filter((name) => name !== 'addresses');
  return { ...folder, cli, kept, sweep: (env) => cli('sweep study.sexpr --json', env) };
}

const summary = (result) => result.json().variants[0].scores.right;

describe('a dataset at an address', () => {
  test('is downloaded once, is named in the record, and replays without it', async () => {
    const zipped = gzipSync(SUMS);
    const { url, requests } = await serveFiles({ '/sums.jsonl.gz': zipped });
    const { sweep, cli, path } = studyAt(`${url}/sums.jsonl.gz?raw=true`, `(sha256 "${sha256(zipped).toUpperCase()}")`);
    const first = await sweep();
    expect(first.stderr).toContain(`downloading ${url}/sums.jsonl.gz`);
    expect(summary(first)).toMatchObject({ mean: 1, rows: 3 });
    expect(eventsOf(path(first.json().journal))[0].downloads).toEqual([
      { address: `${url}/sums.jsonl.gz`, sha256: sha256(zipped), bytes: zipped.length },
    ]);
    expect((await sweep()).json().digest).toBe(first.json().digest);
    rmSync(path('cache'), { recursive: true });
    expect((await cli('replay latest')).code).toBe(0);
    expect(requests).toHaveLength(1);
  });

  test('without a pin is kept too, and a warning gives its hash', async () => {
    const { url, requests } = await serveFiles({ '/sums.jsonl': SUMS });
    const { sweep } = studyAt(`${url}/sums.jsonl`);
    await sweep();
    expect((await sweep()).stderr).toContain(`(sha256 "${sha256(SUMS)}")`);
    expect(requests).toHaveLength(1);
  });

  test('is tried again after a busy server and a cut', async () => {
    const { url, requests } = await serveFiles({ '/sums.jsonl': SUMS }, (_path, request, response) => {
      if (requests.length === 1) return response.writeHead(503, { 'retry-after': 0 }).end();
      if (requests.length > 2) return false;
      response.writeHead(200, { 'content-length': SUMS.length }).write(rows(1), () => request.socket.destroy());
      return true;
    });
    const { sweep, kept } = studyAt(`${url}/sums.jsonl`);
    expect(summary(await sweep()).rows).toBe(3);
    expect(kept()).toEqual([sha256(SUMS)]);
  });

  test('that was altered in the cache is downloaded again', async () => {
    const { url } = await serveFiles({ '/sums.jsonl': SUMS });
    const { sweep, path } = studyAt(`${url}/sums.jsonl`);
    await sweep();
    writeFileSync(path('cache/sim-agent/downloads', sha256(SUMS)), rows(1));
    expect(summary(await sweep()).rows).toBe(3);
  });

  const raw = (text) => (_path, request) => request.socket.end(text);
  test.for([
    ['is not the pinned file', `(sha256 "${sha256(rows(1))}")`, undefined, `has the SHA-256 ${sha256(SUMS)}`],
    ['has no known length', '', raw(`HTTP/1.0 200 OK\r\n\r\n${rows(1)}`), 'a cut would not show'],
    ['is a web page', '', raw('HTTP/1.1 200 OK\r\ncontent-type: text/html\r\ncontent-length: 0\r\n\r\n'), 'raw file'],
    ['is missing', '', raw('HTTP/1.1 404 No\r\ncontent-length: 0\r\n\r\n'), 'answered 404. Check the address'],
    ['says it is too large', '', raw('HTTP/1.1 200 OK\r\ncontent-length: 9000000000\r\n\r\n1'), 'limit of 2000 MB'],
    [
      'grows too large',
      '(max-download-mb 1)',
      (_path, _request, response) => response.writeHead(200).write(Buffer.alloc(2 ** 21)) || true,
      'limit of 1 MB',
    ],
  ])('that %s is neither used nor kept', async ([, options, intercept, message]) => {
    const { url } = await serveFiles({ '/sums.jsonl': SUMS }, intercept);
    const { sweep, kept } = studyAt(`${url}/sums.jsonl`, options, { 'cache/sim-agent/downloads/addresses/x': '' });
    const { code, stdout, stderr } = await sweep();
    expect([code, kept()]).toEqual([2, []]);
    expect(stdout + stderr).toContain(message);
  });

  test('is left alone by check, unless that is asked to download', async () => {
    const { url, requests } = await serveFiles({ '/sums.jsonl': SUMS });
    const { cli } = studyAt(`${url}/sums.jsonl`);
    expect((await cli('check study.sexpr --json')).json()).toMatchObject({
      isBeforeDownload: true,
      addresses: [`${url}/sums.jsonl`],
    });
    expect(requests).toEqual([]);
    expect((await cli('check study.sexpr --download --json')).json().rows).toBe(3);
    expect((await cli('check study.sexpr --json')).json().rows).toBe(3);
    expect(requests).toHaveLength(1);
  });

  test.for([
    ['https://user:hunter2@files.invalid/a.jsonl', '', 'a password or a token'],
    ['https://files.invalid/*.jsonl', '', 'does not list its files'],
    ['s3://bucket/a.jsonl', '', 'starts with https://'],
    ['hf://datasets/lab/sums', '', 'OWNER/NAME@REVISION/PATH'],
    ['https://files.invalid/a', '', 'ends in the name of'],
    ['https://files.invalid/a.jsonl', '(sha256 "abc")', '64 hexadecimal digits'],
    ['https://files.invalid/{a,b}.jsonl', `(sha256 "${sha256('')}")`, 'names several files'],
    ['https://files.invalid/{a,b}.jsonl', `(sha256 ("a.jsonl" "${sha256('')}"))`, 'Add ("b.jsonl" "HASH")'],
    ['a.jsonl', `(sha256 "${sha256('')}")`, 'this is a path'],
  ])('%s %s is refused with a cure', async ([address, options, message]) => {
    const { code, stderr } = await studyAt(address, options).cli('check study.sexpr');
    expect(code).toBe(2);
    expect(stderr).toContain(message);
  });
});

describe('a mirror', () => {
  const address = 'https://files.invalid/data/{b,a}.jsonl';
  const pins = `(sha256 ("a.jsonl" "${sha256(rows(1))}") ("b.jsonl" "${sha256(rows(2, 3))}"))`;

  test('gives the same study as a folder and as a server', async () => {
    const files = { 'files.invalid/data/a.jsonl': rows(1), 'files.invalid/data/b.jsonl': rows(2, 3) };
    const { url } = await serveFiles(Object.fromEntries(Object.entries(files).map(([at, text]) => [`/m/${at}`, text])));
    const local = studyAt(address, pins, files);
    const [inFolder, served] = await Promise.all([
      local.sweep({ SIM_AGENT_MIRROR: '.' }),
      studyAt(address, pins).sweep({ SIM_AGENT_MIRROR: `${url}/m/` }),
    ]);
    expect(served.json().digest).toBe(inFolder.json().digest);
    const ids = local.read(`${inFolder.json().journal}/rows.jsonl`).match(/"id":"[^"]*"/g);
    expect(ids).toEqual(['"id":"a/1"', '"id":"b/1"', '"id":"b/2"']);
  });

  test('that lacks a file says where it belongs, and one that has another is refused', async () => {
    const { cli, write, path } = studyAt(address, pins, { 'files.invalid/data/a.jsonl': rows(1) });
    const sweep = async () => (await cli('sweep study.sexpr', { SIM_AGENT_MIRROR: '.' })).stderr;
    expect(await sweep()).toContain(`Put it at ${path('files.invalid/data/b.jsonl')}`);
    write({ 'files.invalid/data/b.jsonl': rows(2) });
    expect(await sweep()).toContain('so it is not used');
  });

  test('serves a glob of the Hub from a folder', async () => {
    const root = `huggingface.co/datasets/lab/sums/resolve/${COMMIT}`;
    const files = { [`${root}/x/test.jsonl`]: rows(1), [`${root}/y/test.jsonl`]: rows(2) };
    expect(summary(await studyAt(`${HUB}/*/test.jsonl`, '', files).sweep({ SIM_AGENT_MIRROR: '.' })).rows).toBe(2);
  });

  test('never gets the token of the Hub', async () => {
    const { url, requests } = await serveFiles({
      [`/huggingface.co/datasets/lab/sums/resolve/${COMMIT}/a.jsonl`]: SUMS,
    });
    const result = await studyAt(`${HUB}/a.jsonl`).sweep({ SIM_AGENT_MIRROR: url, HF_TOKEN: 'hf_kD93mfQ81zLp0aXv' });
    expect(summary(result).rows).toBe(3);
    expect(requests.map(({ authorization }) => authorization)).toEqual([undefined]);
  });
});

describe("Hugging Face's Hub", () => {
  const files = {
    'README.md': 'Sums',
    'x/test-0.jsonl': rows(1),
    'y/test-0.jsonl': rows(2, 3),
    'x/dev.jsonl': rows(9),
  };
  const token = 'hf_kD93mfQ81zLp0aXv';

  test('lists a glob, gets the token, keeps it from the store, and is asked once', async () => {
    const { hub, store } = await serveHub(files, { token });
    const { sweep, read } = studyAt(`${HUB}/*/test-*.jsonl`, `(shots 1 "${HUB}/x/dev.jsonl")`);
    const env = { HF_ENDPOINT: hub.url, HF_TOKEN: token };
    const first = await sweep(env);
    expect(summary(first)).toMatchObject({ mean: 1, rows: 3 });
    expect(read(`${first.json().journal}/rows.jsonl`)).toContain('"shots":[{"question":"9+9"');
    expect(new Set(store.requests.map(({ authorization }) => authorization))).toEqual(new Set([undefined]));
    const asked = hub.requests.length;
    expect((await sweep(env)).json().digest).toBe(first.json().digest);
    expect(hub.requests).toHaveLength(asked);
  });

  test('names HF_TOKEN when a dataset is gated', async () => {
    const { hub } = await serveHub(files, { token });
    expect((await studyAt(`${HUB}/x/dev.jsonl`).cli('sweep study.sexpr', { HF_ENDPOINT: hub.url })).stderr).toContain(
      'accept its terms on Hugging Face and set HF_TOKEN',
    );
  });

  test('holds a file to the hash that it listed', async () => {
    const { hub } = await serveHub(files, { served: { ...files, 'x/test-0.jsonl': rows(7) } });
    const { stderr } = await studyAt(`${HUB}/x/test-*`).cli('sweep study.sexpr', { HF_ENDPOINT: hub.url });
    expect(stderr).toContain('so it is not used');
  });
});
