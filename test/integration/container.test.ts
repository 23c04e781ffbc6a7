import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { delimiter, dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { program, sendJson } from '../support/servers.ts';
import { eventsOf, study, until } from '../support/study.ts';

const PLAN = `(system (entry W) (agent W (role worker) (model "test") (prompt "{{ critique }}") (send-to G))
  (agent G (role critic) (limits (max_pingpong 1)) (autonomy planning) (command "python3" "t.py" (timeout-s 7) (file "t.py" "print(1)")) (on-fail W)))`;

/** Speaks enough of the engine's API for the real client. It runs nothing: `ending` says how the container ends. */
async function standInEngine(folder, ending) {
  const seen = { created: [], removed: [] };
  let [attached, waiting] = [];
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    const { pathname, searchParams } = new URL(request.url, 'http://engine');
    if (pathname.endsWith('/_ping')) response.writeHead(200, { 'api-version': '1.45' }).end('OK');
    else if (pathname.includes('/images/'))
      pathname.includes('absent')
        ? sendJson(response, { message: 'No such image' }, 404)
        : sendJson(response, { Id: 'sha256:abc' });
    else if (pathname.endsWith('/create')) {
      const config = JSON.parse(body);
      seen.created.push({
        ...config,
        name: searchParams.get('name'),
        file: readFileSync(join(config.HostConfig.Mounts[0].Source, 't.py'), 'utf8'),
      });
      ending === 'broken' ? sendJson(response, { message: 'no space' }, 500) : sendJson(response, { Id: 'c1' }, 201);
    } else if (pathname.endsWith('/wait')) {
      waiting = response.writeHead(200, { 'content-type': 'application/json' });
      waiting.flushHeaders();
    } else {
      if (request.method === 'DELETE') seen.removed.push(pathname.split('/').at(-1));
      response.writeHead(204).end();
      if (!pathname.endsWith('/start') || ending === 'never') return;
      attached.end(Buffer.concat([Buffer.of(2, 0, 0, 0, 0, 0, 0, 4), Buffer.from('oops')]));
      waiting.end(JSON.stringify({ StatusCode: ending }));
    }
  });
  server.on('upgrade', (_, socket) => {
    attached = socket.on('error', () => {});
    socket.write(
      'HTTP/1.1 101 UPGRADED\r\nContent-Type: application/vnd.docker.multiplexed-stream\r\nConnection: Upgrade\r\nUpgrade: tcp\r\n\r\n',
    );
  });
  await new Promise((resolve) => server.listen(folder.path('engine.sock'), resolve));
  onTestFinished(() => server.close().closeAllConnections());
  const PATH = `${dirname(program('docker'))}${delimiter}${process.env.PATH}`;
  return {
    seen,
    env: {
      PATH,
      DOCKER_HOST: `unix://${folder.path('engine.sock')}`,
      DOCKER_CONFIG: folder.path('config'),
      DOCKER_CONTEXT: '',
    },
  };
}

test.each([0, 3])(
  'the real docker client asks for an isolated container, and its exit %i is the verdict',
  async (exitCode) => {
    const folder = study({ 'plan.sexpr': PLAN });
    const { seen, env } = await standInEngine(folder, exitCode);
    const { journal, taints } = (await folder.cli('plan.sexpr --sandbox docker --json', { env })).json();
    expect([eventsOf(folder.path(journal)).find(({ kind }) => kind === 'command').value, taints.length]).toEqual([
      { exitCode, output: 'oops' },
      Math.sign(exitCode),
    ]);
    expect(seen.created).toMatchObject([
      {
        name: expect.stringMatching(/^sim-agent-[\w-]{36}$/),
        file: 'print(1)',
        Image: 'python:3.12-slim',
        User: expect.not.stringMatching(/^0:/),
        Entrypoint: ['timeout'],
        Cmd: ['-s', 'KILL', '7', 'python3', 't.py'],
        Env: expect.arrayContaining(['OPENBLAS_NUM_THREADS=1', expect.stringContaining('-XX:MaxRAM=256m')]),
        HostConfig: {
          NetworkMode: 'none',
          AutoRemove: true,
          Memory: 256 * 2 ** 20,
          NanoCpus: 5e8,
          PidsLimit: 32,
          CapDrop: ['ALL'],
          Mounts: [{ Target: '/workspace', ReadOnly: true }],
        },
      },
    ]);
    const SIZES = /^(\w+_THREADS|GOMAXPROCS|PYTHON_CPU_COUNT|MALLOC_ARENA_MAX|JAVA_TOOL_OPTIONS)=/;
    expect(seen.created[0].Env.filter((variable) => !SIZES.test(variable)).sort()).toEqual([
      'HOME=/home/agent',
      ...(process.getuid() === 0 ? [] : ['USER=agent']),
    ]);
  },
);

test('Ctrl-C removes the container and its folder', async () => {
  const folder = study({ 'plan.sexpr': PLAN });
  const { seen, env } = await standInEngine(folder, 'never');
  const { child, done } = folder.start('plan.sexpr --sandbox docker', { env });
  await until(() => seen.created.length > 0);
  child.kill('SIGINT');
  expect([(await done).code, seen.removed, existsSync(seen.created[0].HostConfig.Mounts[0].Source)]).toEqual([
    130,
    [seen.created[0].name],
    false,
  ]);
});

test('a missing image, or a fault of the engine, is an error with its cure, and no verdict', async () => {
  const folder = study({ 'plan.sexpr': PLAN });
  const { env } = await standInEngine(folder, 'broken');
  expect(await folder.cli('plan.sexpr --sandbox docker --image absent', { env })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('docker pull absent'),
  });
  expect((await folder.cli('plan.sexpr --sandbox docker --json', { env })).json()).toMatchObject({
    reason: 'sandbox_error',
    error: expect.stringContaining('no space'),
  });
});
