import { existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { BIN, launch, ROOT, until } from './study.ts';
import { writeTinyModel } from './tiny-model.ts';

/** A program from PATH, or else from where .ci/install-servers puts it. A missing one fails the test. */
export function program(name) {
  const folders = [...process.env.PATH.split(delimiter), join(ROOT, '.servers', name, 'bin')];
  const found = folders.map((folder) => join(folder, name)).find(existsSync);
  if (!found) throw new Error(`This test needs ${name}. Put it on PATH, or run .ci/install-servers.`);
  return found;
}

async function listening(handler) {
  const server = createServer(handler);
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  return server;
}

const PORTS_PER_WORKER = 100;
let portsTried = 0;

/** Each worker takes turns through its own ports. They lie below those that the system hands out to other sockets. */
export async function freePort() {
  const port = 20_000 + Number(process.env.VITEST_POOL_ID ?? 0) * PORTS_PER_WORKER + (portsTried++ % PORTS_PER_WORKER);
  const server = createServer();
  const isFree = await new Promise((resolve) => {
    server.on('error', () => resolve(false)).listen(port, '127.0.0.1', () => server.close(() => resolve(true)));
  });
  return isFree ? port : freePort();
}

/**
 * A loopback server for the faults that a real one cannot be made to have. A request for its list of models goes to
 * `list`, and is not among its `requests`.
 */
export async function standIn(answer, list = (response) => sendJson(response, { error: 'Not found' }, 404)) {
  const requests = [];
  const server = await listening(async (request, response) => {
    if (request.method === 'GET' && /\/models(\?|$)/.test(request.url)) return list(response, request);
    const text = Buffer.concat(await request.toArray()).toString();
    requests.push({ url: request.url, headers: request.headers, body: text && JSON.parse(text) });
    answer(requests.at(-1), response, requests.length);
  });
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return { host: `http://127.0.0.1:${server.address().port}`, requests };
}

export function sendJson(response, body, status = 200, headers = {}) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(`${JSON.stringify(body)}\n`);
}

async function serve(name, argsFor, envFor, healthPath, givenPort) {
  const dir = mkdtempSync(join(tmpdir(), `${name}-`));
  const port = givenPort ?? (await freePort());
  const host = `http://127.0.0.1:${port}`;
  const env = envFor(dir, host);
  const { child, done, printed } = launch(program(name), argsFor(dir, port), { env, detached: true });
  await until(async () => {
    if (child.exitCode !== null) throw new Error(`${name} did not start:\n${printed.stderr}`);
    return (await fetch(host + healthPath).catch(() => undefined))?.ok;
  });
  const stop = async () => {
    if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, 'SIGKILL');
    await done;
    rmSync(dir, { recursive: true, force: true });
  };
  return { host, dir, env, stop };
}

const TOOL_TEMPLATE = `{{ range .Tools }}{{ .Function.Name }} {{ end }}{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}{{ if .ToolCalls }}{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
`;

/** Stands before a real Ollama, whose tiny model calls a tool only when `forced` gives the call for a request. */
export function forcingTools(host, forced) {
  return standIn(async ({ url, body }, response) => {
    const call = body?.tools && forced(body);
    const format = url.startsWith('/v1')
      ? { response_format: { type: 'json_schema', json_schema: { name: 'call', schema: { const: call } } } }
      : { format: { const: call } };
    const sent = body
      ? {
          method: 'POST',
          headers: { 'content-type': 'application/json' },
          body: JSON.stringify({ ...body, ...(call && format) }),
        }
      : {};
    const answer = await fetch(host + url, sent);
    response.writeHead(answer.status, { 'content-type': answer.headers.get('content-type') }).end(await answer.text());
  });
}

/** The real Ollama on a free port, with the model `tiny`. */
export async function startOllama() {
  const envFor = (dir, host) => ({
    HOME: dir,
    OLLAMA_HOST: host,
    OLLAMA_MODELS: join(dir, 'models'),
    OLLAMA_NO_CLOUD: '1',
  });
  const server = await serve('ollama', () => ['serve'], envFor, '/api/version');
  const importModel = async (name) => {
    const { code, stderr } = await launch(program('ollama'), ['create', name], { cwd: server.dir, env: server.env })
      .done;
    if (code !== 0) throw new Error(stderr);
  };
  const createFrom = (name, folder) => {
    // Threads wait for each other, which takes minutes when another test has one of the cores.
    writeFileSync(join(server.dir, 'Modelfile'), `FROM ${folder}\nPARAMETER num_thread 1\n`);
    return importModel(name);
  };
  const create = (name, weights) => {
    writeTinyModel(join(server.dir, 'model.gguf'), weights);
    writeFileSync(
      join(server.dir, 'Modelfile'),
      `FROM ./model.gguf\nPARAMETER num_thread 1\n${weights?.tools ? `TEMPLATE """${TOOL_TEMPLATE}"""\n` : ''}`,
    );
    return importModel(name);
  };
  await create('tiny');
  return { ...server, create, createFrom };
}

/** The real Ollama on a free port, with the pretrained model that .ci/install-model gave it. */
export function startRealModel() {
  const models = join(ROOT, '.servers/models');
  if (!existsSync(join(models, 'manifests'))) throw new Error('This test needs a real model. Run .ci/install-model.');
  const envFor = (dir, host) => ({ HOME: dir, OLLAMA_HOST: host, OLLAMA_MODELS: models, OLLAMA_NO_CLOUD: '1' });
  return serve('ollama', () => ['serve'], envFor, '/api/version');
}

/** The folder of a pretrained model that .ci/install-transformers has downloaded. */
export function findWeights(name) {
  const folder = join(ROOT, '.servers/weights', name);
  if (!existsSync(folder)) throw new Error(`This test needs ${name}. Run .ci/install-transformers.`);
  return folder;
}

/** A pretrained model that sees, on a free port. `model` is how a plan declares it. */
export async function startVisionModel() {
  const weights = findWeights('SmolVLM-256M-Instruct');
  const argsFor = (_, port) => ['serve', weights, '--host', '127.0.0.1', '--port', String(port), '--dtype', 'float32'];
  const server = await serve('transformers', argsFor, (dir) => ({ HOME: dir, HF_HUB_OFFLINE: '1' }), '/health');
  return { ...server, model: `"openai:${weights}" (host "${server.host}/v1")` };
}

/** Runs a script in the Python that has transformers and scikit-learn. Both its input and its output are JSON. */
export async function runPython(script, given) {
  const python = join(dirname(program('transformers')), 'python');
  const options = { stdin: JSON.stringify(given), env: { HF_HUB_OFFLINE: '1', OMP_NUM_THREADS: '1' } };
  const { code, stderr, json } = await launch(python, ['-c', script], options).done;
  if (code !== 0) throw new Error(stderr);
  return json();
}

/** The real server of llama.cpp, on a free port unless one is given. It wants the given key. */
export function startLlamaServer(key, { flags = ['-c', '4096', '-np', '1'], weights, port } = {}) {
  const argsFor = (dir, port) => {
    const file = join(dir, 'tiny.gguf');
    writeTinyModel(file, weights);
    return ['-m', file, '--host', '127.0.0.1', '--port', String(port), '-t', '1', '--api-key', key, ...flags];
  };
  return serve('llama-server', argsFor, (dir) => ({ HOME: dir }), '/health', port);
}

/** The real Redis on a free port, with its append-only file on, until the test ends. */
export async function startRedis(...more) {
  const dir = mkdtempSync(join(tmpdir(), 'redis-'));
  const port = await freePort();
  let server;
  const start = async () => {
    server = launch(program('redis-server'), [
      '--bind',
      '127.0.0.1',
      '--port',
      String(port),
      '--dir',
      dir,
      '--appendonly',
      'yes',
      ...more,
    ]);
    await until(() => {
      if (server.child.exitCode !== null) throw new Error(`redis-server did not start:\n${server.printed.stdout}`);
      return /Ready to accept/.test(server.printed.stdout);
    });
  };
  const kill = () => server.child.kill('SIGKILL') && server.done;
  await start();
  onTestFinished(async () => {
    await kill();
    rmSync(dir, { recursive: true, force: true });
  });
  const command = async (...words) =>
    (await launch(program('redis-cli'), ['-p', String(port), ...words]).done).stdout.trim();
  return { url: `redis://127.0.0.1:${port}`, port, start, kill, command };
}

/** Runs the command line in a real terminal, and gives ways to type and to look. */
export async function terminal(folder, args, env = {}) {
  // A server that has just been killed may still hold its socket.
  const socket = folder.path(`tmux-${readdirSync(folder.dir).filter((name) => name.startsWith('tmux')).length}`);
  const tmux = async (...words) => (await launch(program('tmux'), ['-u', '-S', socket, ...words], { env }).done).stdout;
  const screen = () => tmux('capture-pane', '-p', '-J', '-S', '-200');
  await tmux('new-session', '-d', '-x', '80', '-y', '24', '-c', folder.dir, 'sh');
  onTestFinished(() => tmux('kill-server'));
  await tmux('send-keys', `'${process.execPath}' '${BIN}' ${args}`, 'Enter');
  return {
    tmux,
    screen,
    keys: (...keys) => tmux('send-keys', ...keys),
    shows: (pattern) => until(async () => pattern.test(await screen())),
  };
}
