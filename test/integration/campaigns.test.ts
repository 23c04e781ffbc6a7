import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { SimAgent } from 'sim-agent';
import { expect, test } from 'vitest';
import { buildCampaign, CAMPAIGN, driven } from '../support/drivers.ts';
import { ROOT } from '../support/study.ts';

const play = (folder, ...flags) => folder.drive(['play', 'campaign.yaml', ...flags]);
const chooser = ({ tools, messages }) =>
  tools.length > 0 && messages.at(-1).role === 'user'
    ? { toolCalls: [{ name: 'choose', arguments: { choice: 'climb_wall' } }] }
    : 'I knock.';

test.each([
  ['tool', chooser, 'climb_wall', 'Nobody looks up.'],
  ['reply', () => 'I will KNOCK.', 'knock', 'Welcome.'],
  ['reply', () => 'Climb wall!', 'climb_wall', 'Nobody looks up.'],
  ['model', () => 'Knock or climb_wall? The latter.', 'climb_wall', 'Nobody looks up.'],
  ['default', () => 'Hm.', 'knock', 'Welcome.'],
  ['reply', () => 'leave', 'leave', 'Pick one.'],
])('a choice by %s is followed, and the hint for its flag is shown', async (by, subject, choice, lastLine) => {
  const { scenario, percepts } = await play(driven({ subject }));
  expect(scenario.details).toMatchObject({ ended: true });
  expect(scenario.details.path[0]).toMatchObject({ choice, by });
  expect(percepts[0]).toContain('guard (npc); mood: stern');
  expect(percepts.at(-1).endsWith(lastLine)).toBe(true);
  expect(percepts.join()).not.toContain('Who goes there?');
});

test('the same seed rolls the same dice, and a failed roll changes only the flag', async () => {
  const folder = driven({ subject: chooser, files: { 'campaign.yaml': buildCampaign({ difficulty: 301 }) } });
  const [first, again, other] = [await play(folder), await play(folder), await play(folder, '--seed', '5')];
  const total = ({ scenario }) => scenario.details.path[0].dice.total;
  expect([total(again) === total(first), total(other) === total(first)]).toEqual([true, false]);
  expect(first.percepts[1]).toMatch(/failure.*Who goes there/s);
});

test('a draw keeps to the genre, and a name does not have to', async () => {
  const folder = driven({
    files: {
      'campaign.yaml': buildCampaign({
        moreNpcs: ['drawn: { pick: npc }', 'named: { ref: npcs/hacker, overrides: { name: Zed } }'],
      }),
      'parts/elf.yaml': 'entity_type: npc\ngenre: Fantasy',
      'parts/cook.yaml': 'entity_type: npc',
      'parts/borg.yaml': 'entity_type: npc\ngenre: cyberpunk',
      'parts/npcs/hacker.yaml': 'component: { name: hacker, tags: [cyberpunk] }\nentity: { entity_type: npc }',
      'parts/sword.yaml': 'entity_type: item',
    },
  });
  const cast = new Set();
  for (let seed = 0; seed < 30; seed++) {
    const { scenarios } = await SimAgent.test({
      plan: folder.path('plan.sexpr'),
      scenarios: folder.path('campaign.yaml'),
      components: folder.path('parts'),
      seed,
      journalDir: folder.path('journal'),
    });
    for (const name of (await SimAgent.replay(scenarios[0].journal)).scenario.details.cast) cast.add(name);
  }
  expect([...cast].sort()).toEqual(['Zed', 'cook', 'elf', 'guard']);
});

test.each([
  ['knock: hall', 'knock: hal', /:11: there is no encounter "hal". Did you mean "hall"/],
  ['{ knock: hall, climb_wall: hall }', '{ knock: __END__ }', /:15: the encounter "hall" is unreachable/],
  [
    /leave\]\n.*\n([\s\S]*)A hall./,
    'leave]\n    branches: { knock: hall, climb_wall: hall, leave: gate }\n$1A hall.\n    choices: [back]\n    branches: { back: gate }',
    /:8: the campaign has no end/,
  ],
  ['[guard]', '[gaurd]', /:9: there is no npc "gaurd"/],
  ['on_choice: { knock', 'on_choice: { nock', /:12: there is no choice "nock"/],
  ['3d100', 'lots', /:13: write a roll like/],
  ['{ entity_type: npc,', '{ ref: ghost,', /:3: this needs a folder of components/],
])('%s as %s is refused with its line, before any call', async (good, bad, message) => {
  const folder = driven({ files: { 'campaign.yaml': CAMPAIGN.replace(good, bad) } });
  expect(await play(folder)).toMatchObject({ code: 2, error: expect.stringMatching(message) });
  expect(existsSync(folder.path('journal'))).toBe(false);
});

test('a file from Windows, in another letter case, plays the same', async () => {
  const typed = `\ufeff${CAMPAIGN.replace('knock: hall', 'Knock: HALL').replace('encounters:\n', 'Encounters:\n\n').replace('polite:', 'Polite:').replaceAll('\n', '\r\n')}`;
  expect((await play(driven({ files: { 'campaign.yaml': typed } }))).digest).toBe((await play(driven())).digest);
});

test('test holds a campaign to its minimums', async () => {
  const expected =
    'expectations:\n  hippocampus: { min_episodic_captures: 4, recall_hit_on: [stern, dragon] }\n  nac: { min_observations: 3, prediction_confidence_above: 0.6 }\n  pain: { min_signals: 1 }\n  scn: { temporal_bins_used: 1 }';
  const ran = await driven({ subject: () => 'knock', files: { 'campaign.yaml': CAMPAIGN + expected } }).cli(
    'test plan.sexpr campaign.yaml --json',
  );
  expect([ran.code, ...ran.json().scenarios[0].expectations.map(({ passed }) => passed)]).toEqual([
    1,
    true,
    true,
    false,
    false,
    true,
    false,
    true,
  ]);
});

test('the shipped campaigns pass', async () => {
  const { scenarios } = (
    await driven().cli(['test', 'plan.sexpr', join(ROOT, 'plans/campaigns'), '--model', 'test', '--json'])
  ).json();
  expect(scenarios).toMatchObject([{ passed: true }, { passed: true }]);
});
