import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import seedrandom from 'seedrandom';
import { Experiment, SimAgent, SimAgentError } from 'sim-agent';
import { beforeEach, expect, test, vi } from 'vitest';
import { parse, stringify } from 'yaml';
import { EVERY_ROLE_FILES, everyRoleModel, everyRolePlan } from '../support/every-role.ts';
import { fuzz, ROUNDS, TIMEOUT_MS } from '../support/fuzzing.ts';
import { chained, mutatedEvents, mutatedText, mutateValue, pick } from '../support/mutations.ts';
import { sendJson, standIn } from '../support/servers.ts';
import { eventsOf, READY_PLANS, ROOT, readyPlan, study } from '../support/study.ts';
import { calls, PAIN, subject } from '../support/subjects.ts';

// A mutation may name a provider's model, which must not reach a server of this machine.
beforeEach(async () => {
  const { host } = await standIn((_, response) => sendJson(response, {}, 404));
  for (const variable of ['OLLAMA_HOST', 'OPENAI_BASE_URL']) vi.stubEnv(variable, host);
});

const EVERY_ROLE = everyRolePlan(seedrandom('fuzz')).plan;
const STUDY = {
  ...EVERY_ROLE_FILES,
  'plan.sexpr':
    '(system (params (n 1)) (entry S) (agent S (role worker) (model test) (samples $n) (prompt "{{ input.q }} {{ gold }}")))',
  'rows.csv': 'id,q,answer\na,one,1\nb,two,2\n',
  'study.sexpr': `(experiment (dataset "rows.csv" (id id) (gold answer) (limit 2)) (repeats 2) (limits (max_cost_usd 1)) (model j "test")
    (variant a (plan "plan.sexpr") (set (n 1)) (oracle S)) (variant b (plan "plan.sexpr") (grid (n 2))) (compare a "b[n=2]")
    (scorer right (match number) (extract "(.)") (each S)) (scorer liked (judge j "{{ output }}")))`,
};

test('a mutated plan is refused with a place, or runs within its bound', { timeout: TIMEOUT_MS }, async () => {
  const folder = study(EVERY_ROLE_FILES);
  const plans = [
    EVERY_ROLE,
    ...READY_PLANS.plain.map((name) => readFileSync(readyPlan(name), 'utf8').replaceAll('"../', `"${ROOT}`)),
  ];
  await fuzz('plan', 5 * ROUNDS, 0.021, async (random) => {
    folder.write({ 'plan.sexpr': mutatedText(plans, random) });
    const { bound, diagnostics } = await SimAgent.check({ plan: folder.path('plan.sexpr'), model: 'test' });
    if (!bound) {
      expect(diagnostics).toContainEqual(expect.objectContaining({ severity: 'error', line: expect.any(Number) }));
      throw new SimAgentError('refused');
    }
    expect(Number.isFinite(bound.calls)).toBe(true);
    if (bound.calls > 2000) return;
    const { reason, error, usage, journal } = await folder.run({
      model: 'test',
      input: { question: '1 2 3 4', text: 'a b' },
      transcripts: false,
    });
    if (reason === 'internal_error') throw new Error(error);
    expect(usage.calls).toBeLessThanOrEqual(bound.calls);
    await expect(SimAgent.replay(journal)).resolves.toMatchObject({ reason });
    rmSync(journal, { recursive: true });
  });
});

test('a mutated experiment is refused, or runs and replays', { timeout: TIMEOUT_MS }, async () => {
  const folder = study(STUDY);
  await fuzz('experiment', 5 * ROUNDS, 0.021, async (random) => {
    folder.write({ 'study.sexpr': mutatedText([STUDY['study.sexpr']], random) });
    const { journal, digest, error } = await new Experiment({
      file: folder.path('study.sexpr'),
      journalDir: folder.path('journal'),
      model: 'test',
    }).run();
    expect(error ?? '').not.toMatch(/Cannot read|is not a function/);
    await expect(Experiment.replay(journal)).resolves.toMatchObject({ digest });
    rmSync(journal, { recursive: true });
  });
});

test('a mutated scenario or campaign is refused, or runs and replays', { timeout: TIMEOUT_MS }, async () => {
  const files = ['scenarios', 'campaigns'].flatMap((kind) =>
    readdirSync(`${ROOT}plans/${kind}`).flatMap((name) =>
      name.endsWith('.yaml') ? `${ROOT}plans/${kind}/${name}` : [],
    ),
  );
  const folder = subject();
  await fuzz('yaml', ROUNDS, 0.4, async (random) => {
    const value = parse(readFileSync(pick(files, random), 'utf8'));
    mutateValue(value, random);
    const { journal, error } = await folder.test(stringify(value), {
      model: 'test',
      components: `${ROOT}plans/campaigns/components`,
    });
    expect(error ?? '').not.toContain('has a fault');
    await expect(SimAgent.replay(journal)).resolves.toMatchObject({ error });
    rmSync(journal, { recursive: true });
  });
});

const JOURNALS = {
  run: async () => [
    SimAgent,
    await study({ ...EVERY_ROLE_FILES, 'plan.sexpr': EVERY_ROLE }).run({ model: everyRoleModel, input: 'text' }),
  ],
  scenario: async () => [
    SimAgent,
    await subject().test({
      percepts: [calls(['count', {}], ['memory_recall', { query: 'count' }]), PAIN],
      expectations: [{ type: 'tool_used', tool: 'count' }],
    }),
  ],
  sweep: async () => {
    const folder = study(STUDY);
    return [
      Experiment,
      await new Experiment({ file: folder.path('study.sexpr'), journalDir: folder.path('journal') }).run(),
    ];
  },
};

test.each(Object.keys(JOURNALS))(
  "a %s's journal with a forged event is refused, or gives what its digest stands for",
  { timeout: TIMEOUT_MS },
  async (kind) => {
    const [reader, { journal }] = await JOURNALS[kind]();
    const [events, original] = [eventsOf(journal), await reader.replay(journal)];
    const meaning = ({ output, outputs, activations, state, variants }) => [
      output,
      outputs,
      activations,
      state,
      variants?.map(({ scores }) => Object.values(scores).map(({ mean }) => mean)),
    ];
    // A forger would leave no view that gives the edit away.
    for (const name of ['journal.log', 'agents', 'result.json', 'report.json', 'trials.csv', 'trials.jsonl'])
      rmSync(join(journal, name), { recursive: true, force: true });
    await fuzz(kind, ROUNDS, 0.2, async (random) => {
      writeFileSync(join(journal, 'events.jsonl'), chained(mutatedEvents(events, random)));
      const result = await reader.replay(journal);
      if (result.reason === 'internal_error') throw new Error(result.error);
      if (result.digest === original.digest) expect(meaning(result)).toEqual(meaning(original));
    });
  },
);

test.each([
  ['sweep', 'report', { time: 1e300 }],
  ['sweep', 'report', { repeats: 1e15 }],
  ['sweep', 'view --out page.html', { variants: [] }],
  [
    'scenario',
    'replay',
    { scenario: { driver: 'script', name: '', config: {}, models: {}, findings: [], memory: [null] } },
  ],
])('the journal of a %s, under %s, is refused as damaged with %j', async (kind, command, forged) => {
  const [, { journal }] = await JOURNALS[kind]();
  writeFileSync(join(journal, 'events.jsonl'), chained([{ ...eventsOf(journal)[0], ...forged }]));
  expect(await study().cli([...command.split(' '), journal])).toMatchObject({
    code: 4,
    stderr: expect.stringContaining('Restore it'),
  });
});
