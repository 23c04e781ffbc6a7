import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { Experiment, SimAgent } from 'sim-agent';
import { describe, expect, test } from 'vitest';
import { SEED } from '../support/generated-plans.ts';
import { scaled } from '../support/seeds.ts';
import { hook, promptOf, readyPlan, runPlan, study } from '../support/study.ts';

const searching = (fields, more = '') => `(entry S) (agent S (role search) ${fields}) ${more}`;
const HOOKED = '(propose-file "propose.mjs") (score-file "score.mjs")';
/** A tree whose nodes are named by their paths. */
const treeOf = (scores, goal) => ({
  'propose.mjs': hook(`({ steps }) => ['a', 'b'].filter((step) => steps.join('') + step in ${JSON.stringify(scores)})`),
  'score.mjs': hook(`({ steps }) => (${JSON.stringify(scores)})[steps.join('')]`),
  'goal.mjs': hook(`({ steps }) => steps.join('') === '${goal}'`),
});
const DECEPTIVE = treeOf({ a: 0.6, b: 0.4, aa: 0.2, ab: 0.1, ba: 0.3, bb: 1 }, 'bb');

describe('a search', () => {
  test('that is greedy misses a goal behind a worse first step, and having no winner is an ordinary delivery', async () => {
    const plan = searching(
      `(beam 1) ${HOOKED} (goal-file "goal.mjs") (on-fail F)`,
      '(agent F (role worker) (prompt "{{ from }}{{ critique }}"))',
    );
    expect(await runPlan(plan, promptOf, { files: DECEPTIVE })).toMatchObject({
      status: 'completed',
      output: '{"S":null}',
      taints: [{ agent: 'S', reason: 'no_winner' }],
    });
  });

  test('by MCTS finds it, with the visits and values worked out step by step', async () => {
    // Rounds 1 and 2 try a (0.6) and b (0.4). With U(node) = mean + √2 √(ln N / n):
    // 3: U(a) = 1.78 > U(b) = 1.58, so aa (0.2).  4: U(a) = 0.4 + 1.05 < U(b) = 0.4 + 1.48, so ba (0.3).
    // 5: U(a) = 0.4 + 1.18 > U(b) = 0.35 + 1.18, so ab (0.1).  6: U(a) = 0.3 + 1.04 < U(b) = 0.35 + 1.27, so bb, the goal.
    const folder = study({
      ...DECEPTIVE,
      'plan.sexpr': `(system ${searching(`(strategy mcts) (iterations 50) ${HOOKED} (goal-file "goal.mjs")`)})`,
    });
    const { output, details } = await folder.run();
    expect(output).toEqual(['b', 'b']);
    const expected = [
      [null, 6, 2.6 / 6],
      [0, 3, 0.3],
      [0, 3, 1.7 / 3],
      [1, 1, 0.2],
      [2, 1, 0.3],
      [1, 1, 0.1],
      [2, 1, 1],
    ];
    expect(details.S.nodes.map(({ parent, visits, value }) => [parent, visits, value])).toEqual(
      expected.map(([parent, visits, value]) => [parent, visits, expect.closeTo(value, 9)]),
    );
    expect((await folder.cli('show latest')).stdout).toContain(
      '└─ * b  (score 0.4, visits 3)\n   ├─ a  (score 0.3, visits 1)\n   └─ * b  (score 1, visits 1, goal)',
    );
  });

  test('with no goal takes the best of the last beam, or the end of the most visited line', async () => {
    const beam = await runPlan(searching(`(beam 2) ${HOOKED}`), undefined, { files: DECEPTIVE });
    expect([beam.output, beam.details.S.beams]).toEqual([
      ['b', 'b'],
      [
        [['a'], ['b']],
        [
          ['b', 'b'],
          ['b', 'a'],
        ],
      ],
    ]);
    expect(
      (await runPlan(searching(`(strategy mcts) (iterations 40) ${HOOKED}`), undefined, { files: DECEPTIVE })).output,
    ).toEqual(['b', 'b']);
  });

  test('never scores what fails its check, and shows that critique to the next proposal', async () => {
    const files = {
      'verify.mjs': hook(
        `({ steps }) => (steps.at(-1) === 'bad' ? { status: 'fail', critique: 'not that' } : { status: 'ok' })`,
      ),
    };
    const fields = `(limits (max_depth 2)) (width 3) (prune-below 0.5) (propose "{{ steps }} {{ failures }}") (verify-file "verify.mjs") (score "{{ steps | last }}" (samples 2) (system "A judge"))`;
    const model = ({ schema, messages, sample }) =>
      schema.properties.steps
        ? '{"steps": ["bad", "low", "good", "extra"]}'
        : String(messages[1].content.startsWith('good') ? 1 - sample / 2 : 0.1);
    const { details, prompts } = await runPlan(searching(fields), model, { files });
    expect(details.S.nodes.slice(1, 4)).toMatchObject([
      { score: null, pruned: { reason: 'verify', critique: 'not that' } },
      { pruned: { reason: 'score' } },
      { score: 0.75, pruned: null },
    ]);
    expect([details.S.nodes.length, prompts[5].split('\n')[0]]).toEqual([7, '["good"] ["not that"]']);
  });

  test('stays within its bound, and --jobs changes no digest', async () => {
    const small = (max) => fc.integer({ min: 1, max });
    const shapes = fc.record({
      mcts: fc.boolean(),
      size: small(4),
      width: small(4),
      depth: small(3),
      samples: fc.nat(3),
      judges: small(2),
      repairs: fc.nat(1),
      cut: fc.nat(1),
    });
    const model = async ({ seed, schema }) => {
      await new Promise((resolve) => setTimeout(resolve, Math.random() * 2));
      return seed % 9 === 0
        ? 'garbled'
        : schema?.properties.steps
          ? JSON.stringify(Array(seed % 6).fill('step'))
          : String((seed % 5) / 4);
    };
    const folder = study();
    const property = fc.asyncProperty(shapes, async ({ mcts, size, width, depth, samples, judges, repairs, cut }) => {
      const fields = `${mcts ? `(strategy mcts) (iterations ${size * 3})` : `(beam ${size})`} (width ${width}) (limits (max_depth ${depth})) (repairs ${repairs})
        (prune-below ${cut * 0.3}) (propose "{{ steps }}" ${samples ? `(samples ${samples})` : ''}) (score "{{ steps }}" (samples ${judges}))`;
      folder.write({ 'plan.sexpr': `(system ${searching(fields)})` });
      const { bound } = (await folder.cli('check plan.sexpr --model test --json')).json();
      const [one, many] = [await folder.run({ model }), await folder.run({ model, jobs: 6 })];
      expect(one.usage.calls).toBeLessThanOrEqual(bound.calls);
      expect([one.status, many.digest, many.details, (await SimAgent.replay(many.journal)).digest]).toEqual([
        'completed',
        one.digest,
        one.details,
        one.digest,
      ]);
    });
    await fc.assert(property, { seed: SEED, numRuns: scaled(6) });
  });

  test('solves the Game of 24 with the ready plan, given good proposals', async () => {
    const moves = ['4 * 5 = 20', '10 - 6 = 4', '20 + 4 = 24', '7 + 7 = 24'];
    const model = ({ schema }) => JSON.stringify(schema.properties.steps ? moves : 0.5);
    expect((await study().run({ plan: readyPlan('tree-of-thoughts'), input: '4 5 6 10', model })).output).toEqual(
      moves.slice(0, 3),
    );
  });
});

describe('an archive', () => {
  const files = {
    'plan.sexpr': `(system (params (width 2)) ${searching(`(width $width) (limits (max_depth 1)) ${HOOKED} (archive "won.jsonl")`)})`,
    ...treeOf({ a: 0.1, b: 0.9 }),
  };

  test('has steps that won tried first, and a replay ignores what it has become', async () => {
    const folder = study(files);
    const narrow = () => folder.run({ input: 'mend the pump', params: { width: 1 } });
    await folder.run({ input: 'mend the old pump' });
    const informed = await narrow();
    expect(informed.output).toEqual(['b']);
    folder.write({ 'won.jsonl': 'nonsense\n' });
    expect((await SimAgent.replay(informed.journal)).digest).toBe(informed.digest);
    expect((await narrow()).error).toContain('won.jsonl:1: this is not a trace');
  });

  test('is frozen for a sweep', async () => {
    const folder = study({
      ...files,
      'rows.jsonl': '"x"\n"x"\n',
      'study.sexpr': '(experiment (dataset "rows.jsonl") (variant v (plan "plan.sexpr")))',
    });
    await new Experiment({ file: folder.path('study.sexpr'), journalDir: folder.path('journal') }).run();
    expect(existsSync(folder.path('won.jsonl'))).toBe(false);
  });
});

describe('a workspace', () => {
  const edit = (...pairs) => ({ summary: 'edit', edits: pairs.map(([path, content]) => ({ path, content })) });
  const GOOD = edit(['src/a.txt', 'new a\n'], ['src/b.txt', null], ['src/deep/c.txt', 'c\n']);
  const editing = (steps, collapse = 'auto', more = {}) =>
    study({
      'plan.sexpr': `(system ${searching(`(limits (max_depth 1)) (width 20) (beam 2) (workspace "repo") (files "src/*") (writable "src/**") ${HOOKED} (collapse ${collapse})`)})`,
      'propose.mjs': hook(`() => ${JSON.stringify(steps)}`),
      'score.mjs': hook('({ files }) => JSON.stringify(files).length'),
      'repo/src/a.txt': 'a\n',
      'repo/src/b.txt': 'b\n',
      'repo/test.txt': 't\n',
      ...more,
    });
  const contents = (folder) =>
    ['a.txt', 'b.txt', 'deep/c.txt'].map((name) =>
      existsSync(folder.path('repo/src', name)) ? folder.read(`repo/src/${name}`) : null,
    );
  const [BEFORE, AFTER] = [
    ['a\n', 'b\n', null],
    ['new a\n', null, 'c\n'],
  ];

  test('prunes an edit that leaves it, touches .git, goes through a link or is not writable', async () => {
    const paths = [
      '../out.txt',
      'src/../../out.txt',
      '/etc/out.txt',
      'src\\..\\x',
      'src/.GIT/config',
      'src/link/x',
      'src/link',
      'test.txt',
      'src/a.txt/x',
    ];
    const folder = editing([...paths.map((path) => edit([path, 'x'.repeat(99)])), 'not a step', GOOD]);
    mkdirSync(folder.path('outside'));
    symlinkSync(folder.path('outside'), folder.path('repo/src/link'));
    const { details } = await folder.run();
    const causes = [
      ...Array(4).fill('not inside'),
      '.git',
      'symbolic link',
      'symbolic link',
      'may not be changed',
      'below a file',
      'A step must be',
    ];
    expect(details.S.nodes.slice(1).map(({ pruned }) => pruned?.critique)).toEqual([
      ...causes.map((cause) => expect.stringContaining(cause)),
      undefined,
    ]);
    expect([contents(folder), readdirSync(folder.path('outside'))]).toEqual([AFTER, []]);
  });

  test.each(['never', 'ask'])(
    'under (collapse %s), with no terminal, is left alone, and the patch is kept',
    async (collapse) => {
      const folder = editing([GOOD], collapse);
      const { journal } = (await folder.cli('plan.sexpr --json')).json();
      expect([contents(folder), existsSync(folder.path(journal, 'scratch'))]).toEqual([BEFORE, false]);
      expect(folder.read(`${journal}/patches/S-1-1.patch`)).toContain(
        '--- a/src/a.txt\n+++ b/src/a.txt\n@@ -1,1 +1,1 @@\n-a\n+new a\n',
      );
    },
  );

  test('lets a model choose among the finalists', async () => {
    const folder = editing(
      [edit(['src/a.txt', 'x'.repeat(99)]), GOOD],
      '(by "test" "{% for each in finalists %}{{ each.patch }}{% endfor %}")',
    );
    const result = await folder.run({
      model: (request) => (promptOf(request).includes('+new a') ? '{"choice": 2}' : ''),
    });
    expect([result.error, result.output, contents(folder)]).toEqual([null, [GOOD], AFTER]);
  });

  test('refuses the collapse if a file that it touches changed meanwhile', async () => {
    const meddle = `import { writeFileSync } from 'node:fs';\n${hook(`() => (writeFileSync(new URL('repo/src/b.txt', import.meta.url), 'mine'), 1)`)}`;
    const folder = editing([GOOD], 'auto', { 'score.mjs': meddle });
    const { stderr, json } = await folder.cli('plan.sexpr --json');
    expect(json()).toMatchObject({
      taints: [{ reason: 'collapse_refused' }],
      details: { S: { collapse: { applied: false, conflicts: ['src/b.txt'] } } },
    });
    expect([contents(folder), stderr]).toEqual([
      ['a\n', 'mine', null],
      expect.stringContaining('src/b.txt changed meanwhile'),
    ]);
    expect(folder.read(`${json().journal}/patches/S-1-1.patch`)).toContain('-b\n');
  });

  test('is never touched by a replay, by a sweep, or by a resume after its collapse', async () => {
    const folder = editing([GOOD], 'auto', {
      'rows.jsonl': '1',
      'study.sexpr': '(experiment (dataset "rows.jsonl") (variant v (plan "plan.sexpr")))',
    });
    expect([(await folder.cli('sweep study.sexpr')).code, contents(folder)]).toEqual([0, BEFORE]);
    const { journal, digest } = await folder.run();
    folder.write({ 'repo/src/a.txt': 'a\n', 'repo/src/b.txt': 'b\n' });
    rmSync(folder.path('repo/src/deep'), { recursive: true });
    const text = readFileSync(join(journal, 'events.jsonl'), 'utf8');
    expect((await SimAgent.replay(journal, { plan: folder.path('plan.sexpr') })).digest).toBe(digest);
    writeFileSync(join(journal, 'events.jsonl'), text.slice(0, text.lastIndexOf('"type":"route"')));
    expect([(await SimAgent.resume(journal)).digest, contents(folder)]).toEqual([digest, BEFORE]);
  });

  test('is made whole by a resume after kill -9 in the middle of the collapse', async () => {
    const many = edit(...Array.from({ length: 1500 }, (_, at) => [`src/many/${at}.txt`, `${at}`]));
    const folder = editing([many]);
    const { child, done } = folder.start('plan.sexpr --quiet');
    // A timer would be too slow to catch it.
    for (
      const deadline = Date.now() + 60_000;
      !existsSync(folder.path('repo/src/many/1.txt')) && Date.now() < deadline;
    );
    child.kill('SIGKILL');
    await done;
    expect(readdirSync(folder.path('repo/src/many')).length).toBeLessThan(1500);
    const { details, journal } = (await folder.cli('resume latest --json --quiet')).json();
    expect([
      details.S.collapse.applied,
      readdirSync(folder.path('repo/src/many')).length,
      existsSync(folder.path(journal, 'scratch')),
    ]).toEqual([true, 1500, false]);
  });
});

test.each([
  ['', 'apt install bubblewrap'],
  [' --sandbox podman', 'podman is not installed'],
])('a missing sandbox is an error that says how to get one, before any call%s', async (flag, cure) => {
  const folder = study();
  const ended = await folder.cli(
    ['run', readyPlan('code-until-green'), ...`--model test${flag || ' --sandbox bubblewrap'}`.split(' ')],
    { env: { PATH: folder.dir } },
  );
  expect([ended.code, ended.stderr, existsSync(folder.path('journal'))]).toEqual([
    2,
    expect.stringContaining(cure),
    false,
  ]);
});

test("--sandbox none runs a command in a folder of its own, and a model's text stays one argument", async () => {
  const script = 'console.log(process.argv[1], require(\\"fs\\").readdirSync(\\".\\")); process.exit(1)';
  const plan = `(limits (max_pingpong 2)) (entry W) (agent W (role worker) (prompt "{{ critique }}") (send-to G))
    (agent G (role critic) (command ${JSON.stringify(process.execPath)} "-e" "${script}" "{{ draft }}" (file "only.txt" "")) (on-fail W))`;
  expect((await runPlan(plan, () => 'a; echo $HOME', { sandbox: 'none' })).prompts[1]).toBe(
    "a; echo $HOME [ 'only.txt' ]",
  );
});

test('a run says why a search has no winner, that its globs match nothing, and what became of the edits', async () => {
  const { cli } = study({
    'repo/a.txt': 'old',
    'edit.mjs': hook("() => [{ summary: 's', edits: [{ path: 'a.txt', content: 'new' }] }]"),
    'plan.sexpr':
      '(system (params (glob "a.txt")) (entry S) (agent S (role search) (limits (max_depth 1)) (workspace "repo") (files $glob) (writable $glob) (propose-file "edit.mjs")))',
  });
  expect((await cli('plan.sexpr')).stderr).toContain('S: the winning edits were not applied');
  expect((await cli('plan.sexpr --set glob=repo/a.txt')).stderr).toMatch(
    /matches no file.*"a.txt" may not be changed/s,
  );
});
