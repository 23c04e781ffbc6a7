import { chmodSync, cpSync, existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { Experiment, SimAgent } from 'sim-agent';
import { expect, test } from 'vitest';
import { useViewer } from '../support/browser.ts';
import { actorPlan, findProcesses, stepsStudy, tasksStudy } from '../support/environments.ts';
import { eventsOf, ROOT, study, trialEventsOf, until } from '../support/study.ts';
import { findRunOrder, jsonl } from '../support/sweeps.ts';

const view = useViewer();
const inEnvironment = (script, more = '') => `(command "sh" "-c" "${script}" (in environment) ${more})`;
const MARKED = `(scorer done ${inEnvironment('test -f marker.txt')})`;

test("an agent gets its row's files, and a scorer with files of its own sees what it left", async () => {
  const user = stepsStudy(
    `(environment (copy "tasks/{{ input.id }}/start" ".") (file "notes.txt" "For {{ input.id }}") (setup "sh" "-c" "git init -q"))
     (scorer done (command "sh" "/tests/run.sh" (in environment) (copy "tasks/{{ input.id }}/tests" "/tests")))`,
    { a: ['ls -A; cat notes.txt', 'cp given.txt marker.txt'], b: ['touch marker.txt'] },
    Object.fromEntries(
      ['a', 'b'].flatMap((id) => [
        [`tasks/${id}/start/given.txt`, `text of ${id}`],
        [`tasks/${id}/start/.env`, 'KEY=hush'],
        [`tasks/${id}/tests/run.sh`, `grep "text of ${id}" marker.txt || { echo wrong; exit 1; }`],
      ]),
    ),
  );
  const { report, trials, scores } = await user.sweep();
  expect(trials.a.said).toEqual(['.git\ngiven.txt\nnotes.txt\nFor a', '']);
  expect([scores('done'), trials.b['reason.done']]).toEqual([{ a: 1, b: 0 }, 'wrong']);
  expect(existsSync(user.path(report.journal, 'scratch'))).toBe(false);
  rmSync(user.path('tasks'), { recursive: true });
  const replayed = await user.cli('replay latest --json', { env: { PATH: '' } });
  expect([replayed.code, replayed.json().digest]).toEqual([0, report.digest]);
});

test('a copied folder leaves out every kind of record, whatever its name, since records hold the gold', async () => {
  const records = ['run', 'sweep', 'optimize', 'why', 'rescore'].map((kind) => `${kind}_20260301_141503`);
  const user = stepsStudy(
    `(environment (copy "start" ".")) ${MARKED}`,
    { a: ['find . -type f'] },
    {
      'start/given.txt': '',
      'start/journal/ledger.jsonl': '',
      'start/renamed/events.jsonl': '',
      'start/renamed/experiment.sexpr': '',
      ...Object.fromEntries(records.map((name) => [`start/journal/${name}/rows.jsonl`, 'gold'])),
    },
  );
  expect((await user.sweep()).trials.a.said[0].trim()).toBe('./given.txt');
});

test('files anywhere and processes in the background last, for all agents of a trial and for no other trial', async () => {
  const serve = 'mkdir -p /srv/www && echo $RANDOM-mine >/srv/www/page && cd /srv/www && python3 -m http.server 8000 &';
  const fetch = 'until curl -s localhost:8000/page; do sleep 0.1; done | cmp - /srv/www/page && pwd';
  const user = stepsStudy(
    `(environment) (scorer up ${inEnvironment('curl -s localhost:8000/page | grep mine')})`,
    {},
    {
      'rows.jsonl': ['a', 'b']
        .map((id) => JSON.stringify({ id, steps: [`ls /srv; ${serve}`], next: [fetch] }))
        .join('\n'),
      'plan.sexpr': actorPlan({
        more: '(send-to B)',
        top: '(agent B (role actor) (prompt "{{ input.next | json }}") (tools bash))',
      }),
    },
  );
  const { trials, scores } = await user.sweep('sweep study.sexpr --jobs 2');
  expect([trials.a.said, trials.b.said, scores('up')]).toEqual([['/workspace\n'], ['/workspace\n'], { a: 1, b: 1 }]);
});

test('both streams of a command come in their order, and a timeout ends only that command', async () => {
  const steps = [
    'echo 1; echo 2 >/dev/stderr; echo 3',
    'sleep 100 & echo $! >pid',
    'echo begun; sleep 99',
    'kill $(cat pid)',
  ];
  const user = stepsStudy('(environment)', { a: steps }, { 'plan.sexpr': actorPlan({ more: '(timeout-s 1)' }) });
  expect((await user.sweep()).trials.a.said).toEqual(['1\n2\n3\n', '', 'begun\n\n[stopped after 1 s]', '']);
});

const EDITS = [
  { tool: 'write_file', path: 'a/b.txt', content: `one $& two two\r\nthree\r\n${'x'.repeat(40_000)}` },
  { tool: 'edit_file', path: 'a/b.txt', old_text: 'two', new_text: '2' },
  { tool: 'edit_file', path: 'a/b.txt', old_text: 'four', new_text: '4' },
  { tool: 'edit_file', path: 'a/b.txt', old_text: 'two\nthree', new_text: '$1\n3' },
  { tool: 'edit_file', path: 'none.txt', old_text: 'a', new_text: 'b' },
  'head -c 18 a/b.txt; wc -c <a/b.txt',
];

test.each(['(environment)', ''])('edit_file replaces a text that is there once, with %j', async (declared) => {
  const { said } = (await stepsStudy(declared, { a: EDITS }).sweep()).trials.a;
  expect(said).toEqual([
    '',
    expect.stringContaining('in the file 2 times'),
    expect.stringContaining('in the file 0 times'),
    '',
    expect.stringContaining('none.txt'),
    'one $& two $1\r\n3\r\n40018\n',
  ]);
});

test('a plan declares one for a single run, and its critic has files that the agent never sees', async () => {
  const user = stepsStudy(
    '',
    {},
    {
      'hidden/want.txt': 'done\n',
      'plan.sexpr': `(system (model default "function:retry.mjs") (environment (file "state.txt" "{{ input }}\\n")) (entry A)
      (agent A (role actor) (prompt "{{ critique | default: 'go' }}") (tools bash) (send-to C))
      (agent C (role critic) (command "diff" "want.txt" "state.txt" (in environment) (copy "hidden/want.txt" ".")) (on-fail A)))`,
      'retry.mjs': `export default ({ messages }) => messages.at(-1).role === 'tool' ? messages.at(-1).content
      : messages.at(-1).content === 'go' ? 'nothing to do' : { toolCalls: [{ name: 'bash', arguments: { command: 'echo done >state.txt; ls' } }] };`,
    },
  );
  const result = await user.run({ input: 'begun' });
  expect([result.error, result.activations, result.output, result.taints]).toEqual([
    null,
    ['A', 'C', 'A', 'C'],
    'state.txt\n',
    [],
  ]);
  expect((await SimAgent.replay(result.journal)).digest).toBe(result.digest);
  const { stdout } = await user.cli('export latest --files out');
  expect(stdout).toBe('--- a/workspace/state.txt\n+++ b/workspace/state.txt\n@@ -1,1 +1,1 @@\n-begun\n+done\n');
});

test('a failed setup costs no call, and leaves its trial unscored', async () => {
  const user = stepsStudy(
    `(environment (setup "sh" "-c" "test {{ input.id }} = a || { echo broken; exit 3; }")) ${MARKED}`,
    {
      a: ['touch marker.txt'],
      b: ['touch marker.txt'],
    },
  );
  const { report, trials } = await user.sweep();
  expect(trials.b).toMatchObject({ status: 'unfinished', reason: 'environment_error', calls: 0, 'score.done': null });
  expect([report.problems[0].error, report.variants[0].scores.done.mean]).toEqual([
    expect.stringContaining('broken'),
    1,
  ]);
  await Experiment.replay(user.path(report.journal), { expect: report.digest });
});

test("a scorer's program that is not installed is no fault of the agent", async () => {
  const { report } = await stepsStudy('(environment) (scorer done (command "no-such-checker" (in environment)))', {
    a: [],
  }).sweep();
  expect(report.problems).toMatchObject([
    { status: 'unfinished', error: expect.stringContaining('no program "no-such-checker"') },
  ]);
});

test('what was done counts when the time is used up, and when the plan then fails', async () => {
  const user = stepsStudy(`(environment (limits (timeout_s 1))) ${MARKED}`, {
    late: ['touch marker.txt', 'sleep 20', 'rm marker.txt'],
    never: ['sleep 20', 'touch marker.txt'],
    fails: ['touch marker.txt', 'refuse'],
  });
  const { report, lines } = await user.sweep('sweep study.sexpr --jobs 3');
  expect(lines.map((line) => [line.status, line.reason, line['score.done']])).toEqual([
    ['limit', 'environment_timeout', 1],
    ['limit', 'environment_timeout', 0],
    ['failed', 'refused', 1],
  ]);
  expect((await user.cli('report latest')).stdout).toContain('1 failed, and are scored on what they left');
  await Experiment.replay(user.path(report.journal), { expect: report.digest });
});

const WORK = [
  'echo new >>kept.txt; rm gone.txt; rm -r old; ln -s kept.txt old; mkdir -m 700 /opt; printf "\\0\\377" >/opt/data; chmod 600 /opt/data',
  'echo "<script>alert(1)</script>" >marker.txt',
];
const START = {
  'start/kept.txt': 'old\n',
  'start/gone.txt': 'bye\n',
  'start/old/a.txt': 'a\n',
  'start/same.txt': 'same\n',
};
const AS_LEFT = inEnvironment(
  'grep new old && test ! -e gone.txt && test -f same.txt && test $(stat -c %a /opt /opt/data | tr -d [:space:]) = 700600 && test $(wc -c </opt/data) = 2',
);

test('a rescoring runs a new scorer on the recorded changes, and no agent', async () => {
  const user = stepsStudy(`(environment (copy "start" ".")) ${MARKED}`, { worked: WORK, idle: [] }, START);
  await user.sweep();
  user.write({
    'steps.mjs': 'throw new Error("no agent may run");',
    'new.sexpr': `(experiment ${MARKED} (scorer left ${AS_LEFT}))`,
  });
  const { scores, report } = await user.sweep('report latest --rescore new.sexpr');
  expect([scores('done'), scores('left')]).toEqual([
    { worked: 1, idle: 0 },
    { worked: 1, idle: 0 },
  ]);
  await Experiment.replay(user.path(report.journal), { expect: report.digest });
  user.write({ 'start/same.txt': 'edited' });
  const changed = await user.sweep('report latest --rescore new.sexpr');
  expect([changed.scores('left').worked, changed.report.problems[0].error]).toEqual([
    null,
    expect.stringContaining('not those of the trial'),
  ]);
});

test('a new scorer gives no score where the record lacks a process or a large file, and a fork pays for no reply', async () => {
  const rows = { server: ['touch marker.txt; sleep 100 &'], large: ['touch marker.txt; head -c 17M /dev/zero >large'] };
  const user = stepsStudy(`(environment) ${MARKED}`, rows);
  await user.sweep();
  const more = `(scorer kept ${inEnvironment('pgrep -f sleep.10[0] || test -s large')})`;
  user.write({ 'study.sexpr': user.read('study.sexpr').replace(MARKED, MARKED + more) });
  const { scores, report } = await user.sweep('report latest --rescore study.sexpr');
  expect([scores('done'), scores('kept')]).toEqual([
    { server: 1, large: 1 },
    { server: null, large: null },
  ]);
  expect(trialEventsOf(user.path(report.journal)).map(({ error }) => error)).toEqual([
    expect.stringMatching(/running.*sleep/),
    expect.stringContaining('16 MB'),
  ]);
  expect((await user.cli(['report', report.journal])).stdout.replace(/\s+/g, ' ')).toMatch(
    /The first: Processes were running.* Another cause, in row large: The record lacks/,
  );
  const fork = await user.sweep('fork latest');
  expect([fork.scores('kept'), fork.report.paid.calls]).toEqual([{ server: 1, large: 1 }, 0]);
});

test('a fork pays for no reply that follows a listing with other times, and does for one that follows other words', async () => {
  const stamp = 'touch -d "$(shuf -i 1-1400 -n 1) minutes ago" a; ls -l a';
  const user = stepsStudy('(environment)', { listing: [stamp, 'true'], random: ['echo $SRANDOM', 'true'] });
  await user.sweep();
  const { report } = await user.sweep('fork latest');
  expect(trialEventsOf(user.path(report.journal)).map(({ paidCalls = 0 }) => paidCalls)).toEqual([0, 2]);
});

test('export and the page show what the agents changed, as text', async () => {
  const user = stepsStudy(`(environment (copy "start" ".")) ${MARKED}`, { worked: WORK }, START);
  const { trials, report } = await user.sweep();
  const trial = `${report.journal}/${trials.worked.journal}`;
  const left = (await user.cli(['export', trial, '--files', 'out', '--json'])).json();
  expect(left.files).toEqual(['/opt/data', '/workspace/kept.txt', '/workspace/marker.txt']);
  expect([user.read('out/workspace/kept.txt'), [...readFileSync(user.path('out/opt/data'))]]).toEqual([
    'old\nnew\n',
    [0, 255],
  ]);
  for (const part of [' old\n+new\n', '--- a/workspace/gone.txt\n+++ /dev/null', '-> a link to "kept.txt"'])
    expect(left.diff).toContain(part);
  expect(left.diff).not.toContain('same.txt');
  expect((await user.cli(['export', trial, '--files', 'out'])).stderr).toContain('not empty');
  await (await view(user, trial)).shows('.environment .added', '+<script>alert(1)</script>');
  const { page, shows } = await view(user, report.journal);
  await page.goto(`${page.url()}#line=1`);
  await shows('dialog .environment .removed', '-bye');
  await shows('dialog .effect .passage:has(.label:text-is("Command"))', '<script>alert(1)</script>');
});

test('a run that is interrupted starts over, and reuses its replies', async () => {
  const user = stepsStudy('', {}, { 'plan.sexpr': actorPlan({ top: '(environment)', steps: 'input' }) });
  const control = new AbortController();
  const onEvent = ({ kind, label }) => kind === 'command' && label.includes('two') && control.abort();
  const input = ['echo one >>log', 'echo two >>log', 'cat log'];
  const { journal, status } = await user.run({ input, signal: control.signal, onEvent });
  const { output, paid } = await SimAgent.resume(journal);
  expect([status, JSON.parse(output).at(-1), paid.calls]).toEqual(['interrupted', 'one\ntwo\n', 4]);
  expect(eventsOf(journal).filter(({ startsOver }) => startsOver)).toHaveLength(1);
});

const COPYING = inEnvironment('true', '(copy "start" ".")');

test.each([
  ['an environment', '(environment (copy "start" "."))', actorPlan()],
  ['a scorer', `(environment) (scorer s ${COPYING})`, actorPlan()],
  [
    'a critic',
    '(environment)',
    actorPlan({ more: '(send-to C)', top: `(agent C (role critic) ${COPYING} (on-fail A))` }),
  ],
])('a sweep stops if the files of %s change, and is not resumed with them', async (_, body, plan) => {
  const user = stepsStudy(body, { a: [], b: [] }, { ...START, 'plan.sexpr': plan });
  const control = { journalDir: user.path('journal'), onProgress: () => user.write({ 'start/same.txt': 'edited' }) };
  const { problems } = await new Experiment({ file: user.path('study.sexpr'), ...control }).run();
  const [, second] = await findRunOrder(2);
  expect(problems).toMatchObject([{ reason: 'source_changed', rows: [['a', 'b'][second]] }]);
  expect((await user.cli('resume latest')).stderr).toContain('start has changed since the sweep began');
});

test("a stranger's trial does not go on by itself, since its environment is on no one's word", async () => {
  const user = stepsStudy('(environment (copy "start" "."))', { a: [] }, START);
  const { report, trials } = await user.sweep();
  const command = ['fork', `${report.journal}/${trials.a.journal}`, '--plan', 'plan.sexpr'];
  expect((await user.cli(command)).code).toBe(0);
  expect((await user.cli(command, { env: { HOME: study().dir } })).stderr).toContain("its environment is its study's");
});

test("an agent's mount is on its own PATH, and not on that of a setup or a scorer", async () => {
  const user = stepsStudy(
    `(environment (setup "sh" "-c" "date +setup >made")) (scorer own ${inEnvironment('test $(date +ok)$(cat made) = oksetup')})`,
    { a: ['date'] },
    { 'tools/bin/date': '#!/bin/sh\necho mounted', 'plan.sexpr': actorPlan({ more: '(mount "tools")' }) },
  );
  chmodSync(user.path('tools/bin/date'), 0o755);
  expect((await user.sweep()).trials.a).toMatchObject({ said: ['mounted\n'], 'score.own': 1 });
});

test('mini-swe-agent, as the example has it, does a task in its environment', async () => {
  const user = tasksStudy({
    'mini.mjs': `const run = (command) => ({ inputTokens: 9, outputTokens: 9, text: 'THOUGHT: So.\\n\\n\`\`\`mswea_bash_command\\n' + command + '\\n\`\`\`' });
      export default ({ messages }) => run(messages.length > 2 ? 'echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT' : 'which python3 >python; python3 -m http.server 8000 >/dev/null 2>&1 &');`,
    'mini-study.sexpr': '(experiment (tasks "tasks" (only serve-page)) (variant mini (plan "mini.sexpr")))',
  });
  cpSync(`${ROOT}examples/terminal`, user.dir, { recursive: true });
  symlinkSync(`${ROOT}.servers/mini-swe-agent`, user.path('.venv'));
  const { lines, report } = await user.sweep('sweep mini-study.sexpr --model function:mini.mjs');
  expect(lines).toMatchObject([{ status: 'completed', calls: 2, 'score.reward': 1 }]);
  const { stdout } = await user.cli(['export', `${report.journal}/${lines[0].journal}`, '--files', 'out']);
  expect(stdout).toContain('+/usr/bin/python3');
});

test('a rescoring gives the score of a live run, or none', async () => {
  const rows = {
    times: [
      'touch z; sleep 0.02; touch b; touch -d 2001-01-01 aged',
      '[ b -nt z ] && [ z -nt built ] && [ $(date -r aged +%Y) = 2001 ]',
    ],
    touched: ['touch kept.txt', '[ kept.txt -nt built ]'],
    compiled: ['echo >m.py; python3 -c "import m"', 'ls __pycache__/*.pyc'],
    rights: ['touch a; chmod 4755 a; mkdir -m 1777 d', '[ -u a ] && [ -k d ]'],
    linked: ['echo >a; ln a b', '[ a -ef b ]'],
    pipe: ['mkfifo a', '[ -p a ]'],
    memory: ['touch /dev/shm/a', '[ -e /dev/shm/a ]'],
    secret: ['echo hunter2hunter2$((1 + 1))xyz >a', '[ $(wc -c <a) = 19 ]'],
  };
  const scorer = (name) => `(scorer ${name} (command "bash" "-c" "{{ input.check }} # ${name}" (in environment)))`;
  const user = stepsStudy(
    `(environment (copy "start" ".") (setup "sh" "-c" "touch built; sleep 0.1")) ${scorer('live')}`,
    {},
    {
      ...START,
      'rows.jsonl': jsonl(Object.entries(rows).map(([id, [step, check]]) => ({ id, steps: [step], check }))),
      'again.sexpr': `(experiment ${scorer('again')})`,
    },
  );
  const env = { MY_API_KEY: 'hunter2hunter22xyz' };
  expect(Object.values((await user.sweep('sweep study.sexpr --jobs 2', env)).scores('live'))).toEqual(Array(8).fill(1));
  const { scores } = await user.sweep('report latest --rescore again.sexpr', env);
  expect(Object.values(scores('again'))).toEqual([1, 1, 1, 1, null, null, null, null]);
});

test("one scorer's changes are hidden from the next, and a scorer's file deep in the tree leaves the rest in sight", async () => {
  const user = stepsStudy(
    `(environment (workdir "/opt/a/b")) (scorer first ${inEnvironment('rm marker.txt /tmp/a && cat ../other', '(file "t" "")')})
     (scorer second ${inEnvironment('rm marker.txt /tmp/a')}) ${MARKED}`,
    { a: ['touch marker.txt /tmp/a ../other'] },
  );
  expect((await user.sweep()).trials.a).toMatchObject({ 'score.first': 1, 'score.second': 1, 'score.done': 1 });
});

test('a missing test runner is not held against the agent, and a report warns of what else a scorer missed', async () => {
  const sweep = async (command) => (await stepsStudy(`(environment) (scorer s ${command})`, { a: [] }).sweep()).report;
  expect((await sweep('(command "python3" "-S" "-m" "pytest" (in environment))')).problems).toMatchObject([
    { reason: 'environment_error' },
  ]);
  expect((await sweep(inEnvironment('no-such-tool'))).warnings).toEqual([
    expect.stringContaining('found no "no-such-tool"'),
  ]);
});

test('a trial that starts over and takes another course costs its variant what an unbroken one does', async () => {
  const user = stepsStudy('(environment)', { a: ['echo $SRANDOM', 'true', 'sleep 1.4321'] });
  const { child, done } = user.start('sweep study.sexpr');
  await until(() => findProcesses('1.4321').length > 0);
  child.kill('SIGKILL');
  await done;
  const { report, trials } = await user.sweep('resume latest');
  expect([trials.a.calls, report.variants[0].usage.calls, report.paid.calls]).toEqual([4, 4, 6]);
  await Experiment.replay(user.path(report.journal), { expect: report.digest });
});

test('two trials that say the same, and leave different things, share no label', async () => {
  const scorer = `(scorer done ${inEnvironment('test -f marker.txt')} (labels "labels.csv"))`;
  const user = stepsStudy(
    `(environment) (variant two (plan "two.sexpr")) ${scorer}`,
    { a: ['touch marker.txt'] },
    {
      'two.sexpr': actorPlan({ steps: "'true' | split: ','" }),
    },
  );
  await user.cli('sweep study.sexpr');
  expect((await user.cli('label latest --json')).json().outputs).toBe(2);
  user.write({ 'labels.csv': user.read('labels.csv').replace('one,a,1,,', 'one,a,1,1,') });
  const { journal } = (await user.cli('report latest --rescore study.sexpr --json')).json();
  expect([...Experiment.trials(user.path(journal))].map((line) => [line.output, line['label.done']])).toEqual([
    ['[""]', 1],
    ['[""]', null],
  ]);
});

const TESTED =
  '(environment) (scorer s (command "sh" "/tests/run.sh" (in environment) (copy "tests/{{ input.id }}" "/tests")))';
const testsOf = (script) => ({ 'tests/a/run.sh': script, 'tests/b/run.sh': script });

test("show gives a trial's score and reason, and a rescoring with a script that its copy lacks gives none", async () => {
  const user = stepsStudy(TESTED, { a: ['touch made'], b: [] }, testsOf('test -f made || { echo not made; exit 1; }'));
  const { report, trials, scores } = await user.sweep();
  expect([scores('s'), report.warnings]).toEqual([{ a: 1, b: 0 }, undefined]);
  expect((await user.cli(['show', `${report.journal}/${trials.b.journal}`])).stdout).toMatch(
    /completed.*\n {2}score s: 0\n {4}not made\n$/s,
  );
  user.write({ 'study.sexpr': user.read('study.sexpr').replace('run.sh', 'test.sh') });
  const rescored = await user.sweep('report latest --rescore study.sexpr');
  expect(rescored.scores('s')).toEqual({ a: null, b: null });
  expect(rescored.report.problems).toEqual([expect.not.objectContaining({ otherCauses: expect.anything() })]);
  expect(rescored.report.problems[0].error).toContain('has no test.sh');
});

test('a report quotes a command that fails alike in every trial', async () => {
  const scorers = `(scorer loud ${inEnvironment('echo no lib; false')}) (scorer mute (command "test" "-f" "made"))`;
  const { report } = await stepsStudy(`(environment) ${scorers}`, { a: ['touch made'], b: [] }).sweep();
  expect(report.warnings).toEqual([
    expect.stringMatching(/loud gave 0 in all 2 trials.*same words: "no lib"/),
    expect.stringMatching(/mute gave 0 in all 2 trials.*ended with 1/),
  ]);
});

test('after a test is mended, why and its resume advise a fork of the sweep, which can be asked about', async () => {
  const plan = actorPlan().replace('steps.mjs"', 'steps.mjs" (price 1 1)');
  const user = stepsStudy(TESTED, { a: ['true'], b: [] }, { ...testsOf('false'), 'plan.sexpr': plan });
  const { report, trials } = await user.sweep();
  const why = (sweep, more = '') => user.cli(`why ${sweep}/${trials.a.journal} --reruns 4 --json${more}`);
  user.write({ 'tests/b/run.sh': 'true' });
  const unfinished = (await why(report.journal, ' --limit max_cost_usd=0')).json();
  user.write({ 'tests/a/run.sh': 'test -f made' });
  const advice = new RegExp(
    `tests/a has changed.*sim-agent fork \\S*${report.journal}"?,.*ask why about that fork`,
    's',
  );
  expect((await why(report.journal)).stderr).toMatch(advice);
  expect((await user.cli(['resume', unfinished.journal])).stderr).toMatch(advice);
  const fork = await user.sweep(`fork ${report.journal}`);
  expect((await why(fork.report.journal)).json().status).toBe('completed');
});

test.each([
  ['python3', 'agent.py', 'import helper', 'helper.py'],
  ['sh', 'agent.sh', '. "$(dirname "$0")/lib.sh"', 'lib.sh'],
])('a program of %s that misses a file beside it is told to name that', async (program, script, text, missed) => {
  const plan = (more) => `(system (model default "test") (entry P)
    (agent P (role program) (command "${program}" "${script}") (in environment) ${more}))`;
  const user = stepsStudy('(environment)', { a: [] }, { 'plan.sexpr': plan(''), [script]: text, [missed]: '' });
  const cure = `(depends-on "${missed}")`;
  expect((await user.sweep()).report.problems).toMatchObject([
    { reason: 'program_blocked', error: expect.stringContaining(`Add ${cure} to it, and fork.`) },
  ]);
  user.write({ 'plan.sexpr': plan(cure) });
  expect((await user.sweep('fork latest')).report.status).toBe('completed');
});
