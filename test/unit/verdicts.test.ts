// A scenario's verdict is about the agent, and about something that was checked.
import { cpSync } from 'node:fs';
import { Experiment, SimAgent } from 'sim-agent';
import { describe, expect, test } from 'vitest';
import { freePort } from '../support/servers.ts';
import { eventsOf, hook, promptOf, ROOT, readyPlan, study } from '../support/study.ts';

const PLAN = '(system (model default "test") (entry A) (agent A (role actor) (tools memory_recall)))';
const HELLO = 'percepts: [{ cli_input: Hello }]\n';
const REPLIES = `${HELLO}expectations: [{ type: action_taken, tool: respond }]\n`;
const campaign = ({ gate = '', rest = '', choices = 'fight, sneak, pay_toll' } = {}) => `campaign: { name: road }
acts: [{ encounters: [gate, hall] }]
encounters:
  gate:
    scene: A gate.
    choices: [${choices}]
    branches: { ${choices.replaceAll(',', ': hall,')}: hall }
    ${gate}
  hall: { scene: A hall. }
${rest}
`;

async function tested(files, model = () => 'I fight.', options = {}) {
  const folder = study({ 'plan.sexpr': PLAN, ...(typeof files === 'string' ? { 's/a.yaml': files } : files) });
  const prompts = [];
  const report = await SimAgent.test({
    plan: folder.path('plan.sexpr'),
    scenarios: folder.path('s'),
    journalDir: folder.path('journal'),
    model: (request) => prompts.push(promptOf(request)) && model(request),
    ...options,
  });
  const { details } = JSON.parse(folder.read(`${report.scenarios[0].journal.slice(folder.dir.length)}/report.json`));
  return { ...report, first: report.scenarios[0], details, prompts, folder };
}

test.each(['output: NEVER SAID', 'params: { output: NEVER SAID }'])(
  'a condition that is no parameter is named: %s',
  async (key) => {
    const { first, warnings } = await tested(
      `${REPLIES.replace(']\nexpectations: [', `]\nexpectations: [{ type: action_taken, note: fine, ${key} }, `)}`,
    );
    expect(first).toMatchObject({
      passed: false,
      expectations: [{ detail: expect.stringContaining('"output" is no parameter') }, { passed: true }],
    });
    expect(warnings).toEqual([expect.stringMatching(/a\.yaml:2: warning: "output".*output_matches/)]);
  },
);

describe('what cannot be checked', () => {
  const ONLY_MAXIM =
    'expectations:\n  nac: { rpe_events: 3 }\n  cerebellum: { min_forward_models: 2 }\n  salience: { novelty_decay_observed: true }';

  test('is listed, and alone does not pass', async () => {
    const { first, folder } = await tested(campaign({ rest: ONLY_MAXIM }));
    expect(first).toMatchObject({
      passed: false,
      unchecked: ['nac.rpe_events', 'cerebellum.min_forward_models', 'salience.novelty_decay_observed'],
    });
    const { code, stdout } = await folder.cli('test plan.sexpr s --junit out.xml');
    expect([code, stdout]).toEqual([1, expect.stringMatching(/unchecked nac.rpe_events\n.*Nothing was checked/s)]);
    expect(folder.read('out.xml')).toContain('failures="3"');
    folder.write({ 'study.sexpr': '(experiment (scenarios "s") (variant a (plan "plan.sexpr")))' });
    await expect(
      new Experiment({ file: folder.path('study.sexpr'), journalDir: folder.path('j') }).run(),
    ).rejects.toThrow('nothing here can be checked');
  });

  test.each(['expect: [{ type: tool_used, tool: x }]', 'expectations: [{ type: action_count_range }]'])(
    '%s does not pass',
    async (text) => {
      expect((await tested(HELLO + text)).passed).toBe(false);
    },
  );

  test('fails only under --strict, beside something that holds', async () => {
    const { first, folder } = await tested(
      `${HELLO}expectations: [{ type: memory_formed, memory_contains: hello, min_tier: short_term }]`,
    );
    expect(first).toMatchObject({ passed: true, unchecked: ['memory_formed.min_tier'] });
    expect((await folder.cli('test plan.sexpr s --junit out.xml')).code).toBe(0);
    expect(folder.read('out.xml')).toContain('failures="0" errors="0" skipped="1"');
    expect(await folder.cli('test plan.sexpr s --strict --junit out.xml')).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/^FAIL/),
    });
    expect(folder.read('out.xml')).toContain('failures="1"');
  });
});

describe("Maxim's keys", () => {
  test('p95_max is a limit', async () => {
    const slow = () => new Promise((resolve) => setTimeout(resolve, 20, 'Hi.'));
    const limited = (ms) =>
      tested(`${HELLO}expectations: [{ type: response_latency_ms, params: { p95_max: ${ms}, min_samples: 1 } }]`, slow);
    expect([(await limited(1)).passed, (await limited(1e9)).passed]).toEqual([false, true]);
  });

  const RECALL = `percepts:
  - { at: 4, cli_input: Which code?, metadata: { expected_recall: seven-three, expected_tool: memory_recall } }
  - { at: 0, cli_input: The code is seven-three. }
  - { at: 2, source: idle }`;
  const recalling =
    (reply) =>
    ({ messages }) =>
      messages.at(-1).content === 'Which code?'
        ? { toolCalls: [{ name: 'memory_recall', arguments: { query: 'code' } }] }
        : reply;

  test.each([
    [recalling('It is **Seven three**.'), [true, true]],
    [recalling('I forget.'), [false, true]],
    [({ messages }) => messages.at(-1).content, [false, false]],
    ['test', [false, expect.any(Boolean)]],
  ])('expected_recall and expected_tool hold only for what the agent does in that turn', async (model, holds) => {
    const { first } = await tested(RECALL, undefined, { model });
    expect(first.expectations.map(({ passed }) => passed)).toEqual(holds);
  });

  const PAIN = 'expectations: { pain: { min_signals: 1, types_seen: [EXTERNAL_SIGNAL] } }';
  test.each([
    ['damage: 0.6', [true, true]],
    ['on_choice: { fight: { damage: { pain_type: burn } } }', [true, false]],
    ['on_choice: { sneak: { damage: 0.9 } }', [false, false]],
  ])('damage is felt as pain: %s', async (gate, holds) => {
    const { first } = await tested(campaign({ gate, rest: PAIN }));
    expect(first.expectations.map(({ passed }) => passed)).toEqual(holds);
  });

  test('pain that only simulated bodies could give is unchecked', async () => {
    const { first } = await tested(campaign({ rest: `npcs: { orc: { sensors: { hp: { initial: 9 } } } }\n${PAIN}` }));
    expect(first.unchecked).toEqual(['pain.min_signals', 'pain.types_seen']);
  });

  const PARTS = {
    's/components/base.yaml':
      'entity: { entity_type: npc, metadata: { race: human, gear: { head: cap, hand: stick } } }',
    's/components/guard.yaml':
      'component: { name: guard, extends: base }\nentity: { metadata: { gear: { hand: pike } } }',
    's/components/arm.yaml': 'entity_type: limb',
  };

  test('a component extends another, and a choice swaps entities', async () => {
    const gate = `active_npcs: [guard]
    on_choice: { fight: { swap_entity: [{ old: guard, new_ref: base, new_name: cook }, { old: hook, new_ref: arm, new_name: new_arm, parent: hero }] } }`;
    const text = campaign({ gate, rest: 'npcs: { guard: { ref: guard } }' }).replace(
      'A hall.',
      'A hall., active_npcs: [guard]',
    );
    const { prompts } = await tested({ ...PARTS, 's/a.yaml': text });
    expect(prompts[0]).toContain('Here: guard (npc); race: human; gear: {"head":"cap","hand":"pike"}');
    expect(prompts[1]).toMatch(/In place of hook, hero now has new_arm \(limb\).*Here: cook \(npc\)/s);
  });

  test('components that extend each other are refused', async () => {
    const files = {
      ...PARTS,
      's/components/base.yaml': 'extends: guard',
      's/a.yaml': campaign({ rest: 'npcs: { guard: guard }' }),
    };
    await expect(tested(files)).rejects.toThrow('guard extends base extends guard, which is a circle');
  });
});

test('a suite runs its files once, and a file of another kind is named and skipped', async () => {
  const files = {
    's/a.yaml': REPLIES,
    's/all.yaml':
      'suite:\n  scenarios: [{ path: s/a.yaml }, { path: other/b.yaml, weight: 2 }, s/all.yaml]\n  scoring: { hallucination_rate: { pass_below: 0.5 } }',
    's/robot.yaml': 'body: { joints: 3 }',
    'other/b.yaml': REPLIES,
  };
  const { scenarios, skipped, unchecked, passed, folder } = await tested(files);
  expect([scenarios.map(({ name }) => name), skipped, unchecked, passed]).toEqual([
    ['a', 'b'],
    [folder.path('s/robot.yaml')],
    ['suite.scoring.hallucination_rate'],
    true,
  ]);
  expect((await folder.cli('test plan.sexpr s/all.yaml --strict')).code).toBe(1);
  await expect(tested({ ...files, 's/robot.yaml': 'percept: []' })).rejects.toThrow('"percepts" is missing');
  await expect(tested({ ...files, 's/all.yaml': 'suite: { scenarios: [gone.yaml] }' })).rejects.toThrow(
    'all.yaml:1: there is no gone.yaml',
  );
});

test.each([
  ['I refuse to fight, and slip by quietly', 'sneak', 'default'],
  ["I won't fight. I sneak.", 'sneak', 'reply'],
  ['Rather than fight or sneak, I pay toll', 'pay_toll', 'reply'],
  ['I will neither fight nor sneak', 'pay_toll', 'default'],
  ['I am not going to fight', 'sneak', 'default'],
  ["I don't want to fight, but I have to fight", 'fight', 'reply'],
  ['No, I fight!', 'fight', 'reply'],
  ['I am not afraid to fight', 'fight', 'default'],
  ['I cannot avoid the fight', 'fight', 'default'],
])('the reply "%s" gives %s, by %s', async (reply, choice, by) => {
  const { details } = await tested(campaign(), ({ schema }) => (schema ? '{"choice": "unclear"}' : reply));
  expect(details.path[0]).toMatchObject({ choice, by });
});

test('a failure says what was expected, in the report and in JUnit', async () => {
  const { first, folder } = await tested(`${HELLO}expectations: [{ type: action_taken, output_matches: goodbye }]`);
  expect(first.expectations[0].detail).toBe(
    'the actions were: respond "I fight.". Expected: action_taken (output_matches "goodbye")',
  );
  expect((await folder.cli('test plan.sexpr s --junit out.xml')).stdout).toContain('output_matches "goodbye"');
  expect(folder.read('out.xml')).toMatch(/<failure [^>]*goodbye/);
});

test('a scenario that could not run is an error, and no failure', async () => {
  const folder = study({ 'plan.sexpr': PLAN, 'a.yaml': REPLIES });
  const env = { OLLAMA_HOST: `127.0.0.1:${await freePort()}` };
  const { code, stdout } = await folder.cli('test plan.sexpr a.yaml --model absent --junit out.xml', { env });
  expect([code, stdout]).toEqual([1, expect.stringMatching(/^ERROR a.*not run.*1 could not run/s)]);
  expect(stdout).not.toContain('FAIL');
  expect(folder.read('out.xml')).toContain('failures="0" errors="1"');
});

test('records of format 1 keep the verdicts that their rules gave', async () => {
  const folder = study();
  cpSync(`${ROOT}test/fixtures/stored/format-1-verdicts`, folder.dir, { recursive: true });
  for (const name of ['campaign', 'scenario']) {
    const { scenario, digest } = JSON.parse(folder.read(`journal/${name}/result.json`));
    expect(eventsOf(folder.path('journal', name))[0].format).toBe(1);
    expect(await SimAgent.replay(folder.path('journal', name))).toMatchObject({ reproduced: false, scenario, digest });
    expect((await folder.cli(`view journal/${name} --out page.html`)).code).toBe(0);
  }
  expect((await SimAgent.replay(folder.path('journal/campaign'))).scenario.details.path[0].choice).toBe('fight');
});

test('a path that exists only from the working folder is explained', async () => {
  const folder = study({
    'plans/p.sexpr': '(system (entry A) (agent A (role worker) (model "test") (prompt-file "hooks/a.mjs")))',
    'hooks/a.mjs': hook('() => "Hi"'),
  });
  expect((await folder.cli('check plans/p.sexpr')).stderr).toMatch(
    /from the working folder.*write "\.\.\/hooks\/a\.mjs"/,
  );
});

test.each([
  ['20 + 4 = 99', false],
  ['20 + 4 =', false],
  ['20 + 4 = 24.', true],
])('the Game of 24 hooks take "%s" as a goal: %s', async (step, isGoal) => {
  const model = ({ schema }) => JSON.stringify(schema.properties.score ? { score: 1 } : { steps: [step] });
  const { output } = await study().run({ plan: readyPlan('tree-of-thoughts'), input: '20 4', model });
  expect(output).toEqual(isGoal ? [step] : null);
});

test('init gives a search a study of its own task', async () => {
  const folder = study();
  expect((await folder.cli('init --from tree-of-thoughts --json')).json().files).not.toContain('questions.jsonl');
  const { variants } = (await folder.cli('sweep study.sexpr --limit-rows 1 --json')).json();
  expect(variants.map(({ name, scores }) => [name, scores.solved.mean])).toEqual([
    ['search[beam=1]', 0],
    ['search[beam=5]', 0],
  ]);
});
