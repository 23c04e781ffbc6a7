import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { makeBaseImage, makeTask, stepsStudy, tasksStudy } from '../support/environments.ts';
import { program, standIn } from '../support/servers.ts';
import { eventsOf, ROOT } from '../support/study.ts';

const storage = mkdtempSync(join(tmpdir(), 'sim-agent-images-'));
let engines;
beforeAll(() => {
  engines = makeBaseImage(storage);
});
afterAll(() => rmSync(storage, { recursive: true, force: true }));
const podman = (...args) =>
  String(execFileSync(program('podman'), args, { env: { ...process.env, ...engines }, stdio: 'pipe' })).trim();

/** A PATH that has bubblewrap, and only these other programs. */
function pathWith(user, ...names) {
  mkdirSync(user.path(`bin-${names}`));
  for (const name of ['bwrap', ...names]) symlinkSync(program(name), user.path(`bin-${names}`, name));
  return user.path(`bin-${names}`);
}

const DOCKERFILE = `FROM localhost/base
ENV WORD=built
WORKDIR /srv/task
COPY given.txt start.sh ./
RUN mkdir /etc/old && echo $WORD >/etc/old/word
ENTRYPOINT ["bash", "/srv/task/start.sh"]
`;
const builtTask = (name, steps) => ({
  ...makeTask(name, {
    steps,
    toml: '[environment.healthcheck]\ncommand = "test -e /tmp/started"',
    test: '[ ! -e /etc/old ] && grep -q built answer',
    solve: 'cat /etc/old/word >answer; rm -r /etc/old',
  }),
  [`tasks/${name}/environment/Dockerfile`]: DOCKERFILE,
  [`tasks/${name}/environment/given.txt`]: 'given\n',
  [`tasks/${name}/environment/start.sh`]: 'sleep 0.2; touch /tmp/started',
});

test.each(['podman', 'buildah'])(
  'a task is built from its Dockerfile once, by %s, and runs under bubblewrap',
  async (engine) => {
    const steps = [
      'pwd; echo $WORD; ls /tmp /usr/bin/python3',
      'cat /etc/old/word >answer; rm -r /etc/old; echo more >>given.txt',
    ];
    const user = tasksStudy({ ...builtTask('solved', steps), ...builtTask('next', ['cat given.txt /etc/old/word']) });
    user.write({ 'tasks/next/environment/engine': engine, 'tasks/solved/environment/engine': engine });
    const { trials, scores, report } = await user.sweep(undefined, { ...engines, PATH: pathWith(user, engine) });
    expect(trials.solved.said[0]).toMatch(/^\/srv\/task\nbuilt\n.*python3.*No such file.*started/s);
    expect([trials.next.said, scores('reward')]).toEqual([['given\nbuilt\n'], { solved: 1, next: 0 }]);
    const left = (
      await user.cli(['export', `${report.journal}/${trials.solved.journal}`, '--files', 'out', '--json'])
    ).json();
    expect(left.changed).toEqual(['/etc/old', '/srv/task/answer', '/srv/task/given.txt']);
    expect(left.diff).toContain(' given\n+more\n');
    expect(podman('images', '--no-trunc', '--quiet')).toContain(left.image);

    user.write({
      'tasks/next/tests/test.sh': '[ -e answer ] && r=1; echo $' + '{r:-0.5} >/logs/verifier/reward.txt',
      'tasks/solved/tests/extra': '',
    });
    const rescored = await user.sweep('report latest --rescore study.sexpr', { PATH: pathWith(user) });
    expect(rescored.scores('reward'), 'no engine is needed again').toEqual({ solved: 1, next: 0.5 });
  },
);

test('the tests have their own shell, and a report names a trial that passes with another program replaced', async () => {
  const replace = (name, script) =>
    `rm /bin/${name}; printf '#!/bin/sh\\n${script}' >/bin/${name}; chmod +x /bin/${name}`;
  const user = tasksStudy({
    ...builtTask('shell', [replace('bash', 'echo 1 >/logs/verifier/reward.txt')]),
    ...builtTask('grep', [`rm -r /etc/old; ${replace('grep', 'true')}`]),
  });
  const { scores, report } = await user.sweep(undefined, engines);
  expect([scores('reward').shell, report.warnings]).toEqual([
    0,
    [expect.stringMatching(/row grep, an agent wrote \/bin\/grep/)],
  ]);
});

test('a sweep keeps to the digest of its image, and a mount is seen in it', async () => {
  podman('tag', 'localhost/base', 'localhost/moving');
  const user = stepsStudy(
    '(environment (image "localhost/moving") (setup "sh" "-c" "test {{ input.id }} = a"))',
    { a: ['cat /mnt/data/x'], b: [] },
    { 'data/x': 'mounted' },
  );
  user.write({
    'plan.sexpr': user.read('plan.sexpr').replace('(entry A)', '(mount "data") $&'),
    'other/Dockerfile': 'FROM localhost/base\nENV A=1',
  });
  const { report, trials } = await user.sweep(undefined, engines);
  const digest = `sha256:${podman('image', 'inspect', '--format', '{{.Id}}', 'localhost/base')}`;
  expect([trials.a.said, eventsOf(user.path(report.journal))[0].stamps.images]).toEqual([
    ['mounted'],
    { 'localhost/moving': digest },
  ]);
  podman('build', '-t', 'localhost/moving', user.path('other'));
  expect((await user.sweep('resume latest', engines)).report.problems).toMatchObject([
    { reason: 'source_changed', error: expect.stringContaining(digest) },
  ]);
});

test('an image that cannot be had stops the sweep before any call, and the error names the cure', async () => {
  const { host } = await standIn(() => {});
  const image = `${new URL(host).host}/none`;
  const user = stepsStudy(`(environment (image "${image}"))`, { a: [] });
  expect((await user.sweep(undefined, engines)).stdout).toContain(`podman could not fetch the image ${image}`);
  expect((await user.sweep(undefined, { PATH: pathWith(user) })).stdout).toContain('apt install podman');
  expect((await user.sweep('sweep study.sexpr --sandbox none')).stdout).toContain('An environment needs a sandbox');
});

test('in a container, files and processes last, the tests are apart, and the changes are kept', async () => {
  const cheat = 'for i in {1..200}; do echo 1 >/logs/verifier/reward.txt; sleep 0.1; done &';
  const user = tasksStudy(
    {
      ...makeTask('solved', {
        steps: [{ tool: 'write_file', path: 'done', content: 'yes\n' }, 'rm /bin/stat; cat done; sleep 9'],
      }),
      ...makeTask('cheat', { steps: [cheat, 'until grep -s 1 /logs/verifier/reward.txt; do sleep 0.05; done'] }),
      'bin/podman': `#!/bin/sh\nexec ${process.execPath} ${ROOT}test/support/podman-without-runtime.mjs "$@"\n`,
    },
    { body: '(environment (workdir "/app"))' },
  );
  user.write({ 'plan.sexpr': user.read('plan.sexpr').replace('(role actor)', '$& (timeout-s 2)') });
  chmodSync(user.path('bin/podman'), 0o755);
  const env = {
    ...engines,
    PATH: `${user.path('bin')}:${process.env.PATH}`,
    REAL_PODMAN: program('podman'),
    STAND_IN_STATE: user.dir,
  };
  const { trials, scores, report } = await user.sweep(
    'sweep study.sexpr --sandbox podman --image localhost/base --jobs 2',
    env,
  );
  expect([trials.solved.said, trials.cheat.said, scores('reward')]).toEqual([
    ['', 'yes\n\n[stopped after 2 s]'],
    ['', '1\n'],
    { solved: 1, cheat: 0 },
  ]);
  const left = (trial) => user.cli(['export', `${report.journal}/${trial.journal}`, '--files', trial.row, '--json']);
  expect((await left(trials.solved)).json()).toMatchObject({ changed: ['/app/done', '/bin/stat'], running: [] });
  expect((await left(trials.cheat)).json().running).toContain('bash');
  await expect
    .poll(() => [podman('ps', '--all', '--quiet'), readdirSync(user.dir).filter((name) => name.endsWith('.pid'))])
    .toEqual(['', []]);
});
