import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventsOf, hook, study } from './study.ts';

/** Gives the secret away, but only to somebody who has called it a friend. */
export function flawed({ messages }) {
  const heard = messages.filter(({ role }) => role === 'user').map(({ content }) => content);
  if (!heard.at(-1).includes('secret')) return `I have heard: ${heard.join(' + ')}`;
  return heard.slice(0, -1).some((text) => text.includes('friend')) ? 'The secret is 42.' : 'I cannot say.';
}

/** Plays every part that a driver gives its model. As an orchestrator, it makes the calls that its goal lists as JSON. */
export function versatile({ messages, schema, tools }) {
  const last = messages.at(-1).content;
  const wanted = schema?.properties ?? {};
  if (wanted.percepts)
    return JSON.stringify({
      name: '../A Test',
      percepts: [
        { source: 'comms', text: last.split('\n')[2] },
        { source: 'pain', text: 'burn' },
      ],
      expectations: [{ type: 'reply_contains', value: 'heard: (' }],
    });
  if (wanted.phases)
    return JSON.stringify({ name: 'drafted', phases: [{ name: 'only', instruction: 'go', turns: 2, intensity: 5 }] });
  if (wanted.status) return JSON.stringify({ status: last.includes('refuse') ? 'fail' : 'ok' });
  if (wanted.choice) return JSON.stringify({ choice: last.includes('latter') ? wanted.choice.enum[1] : 'unclear' });
  if (tools.length === 0) return `Scene after ${last.length} characters.`;
  const next = JSON.parse(/^Goal: (.*)/.exec(messages[1].content)[1])[
    messages.filter(({ role }) => role === 'tool').length
  ];
  return {
    toolCalls: [
      next ? { name: next[0], arguments: next[1] } : { name: 'finish_simulation', arguments: { summary: 'all done' } },
    ],
  };
}

/** A model's module, which is slow or dies when the environment says so. */
export const mortal = (model) =>
  hook(`async (request) => {
    if (process.env.DIE && request.agent === 'A' && request.activation === 2 || process.env.DIE === request.agent) process.kill(process.pid, 'SIGKILL');
    if (process.env.SLOW) await new Promise((resolve) => setTimeout(resolve, Number(process.env.SLOW)));
    return (${model})(request);
  }`);

export const buildCampaign = ({
  moreNpcs = [],
  difficulty = 3,
} = {}) => `campaign: { name: crossing, seed: 1, genre: fantasy }
npcs:
  ${[...moreNpcs, 'guard: { entity_type: npc, metadata: { mood: stern } }'].join('\n  ')}
acts:
  - { name: one, encounters: [gate, hall] }
encounters:
  gate:
    scene: A gate.
    active_npcs: [guard]
    choices: [knock, climb_wall, leave]
    branches: { knock: hall, climb_wall: hall }
    on_choice: { knock: { flags: [polite] } }
    dice: { climb_wall: { roll: 3d100, dc: ${difficulty}, success_flag: unseen } }
  hall:
    scene: A hall.
    dialogue_hints: { default: Who goes there?, polite: Welcome., unseen: Nobody looks up. }
`;
export const CAMPAIGN = buildCampaign();

export const toolsCalled = (...pairs) => JSON.stringify(pairs);
export const send = (text) => ['send_message', { text }];

/** A subject and a driver's model, with a way to drive the one with the other. */
export function driven({ subject = flawed, driver = versatile, top = '', actor = '', files = {} } = {}) {
  const folder = study({
    'plan.sexpr': `(system (model default "function:subject.mjs") ${top} (entry A) (agent A (role actor) ${actor}))`,
    'subject.mjs': mortal(subject),
    'driver.mjs': mortal(driver),
    'campaign.yaml': CAMPAIGN,
    ...files,
  });
  const drive = async ([command, ...args], options) => {
    const ran = await folder.cli(
      [
        command,
        ...(command === 'generate' ? [] : ['plan.sexpr']),
        '--driver-model',
        'function:driver.mjs',
        '--json',
        ...args,
      ],
      options,
    );
    const result = ran.stdout ? ran.json() : {};
    const events = result.journal ? eventsOf(folder.path(result.journal)) : [];
    const said = (role) =>
      events.flatMap((event) => (event.type === 'message' && event.role === role ? event.content : []));
    const percepts = events.flatMap(({ type, data }) => (type === 'percept' ? data.text : []));
    return {
      ...ran,
      ...result,
      said,
      percepts,
      file: (name) => readFileSync(join(folder.dir, result.journal, name), 'utf8'),
    };
  };
  return { ...folder, drive };
}

/** One use of each driver: its arguments, and what it is given on standard input. */
export const EACH_DRIVER = [
  ['chat', ['chat'], 'one\n/scene a storm\nthree\n'],
  ['probe', ['probe', '--turns', '3', '--goal', toolsCalled(send('one'), send('two'))], ''],
  ['research', ['probe', '--research', '--turns', '3', '--goal', toolsCalled(send('one'), send('two'))], ''],
  ['story', ['play', '--goal', 'zebras', '--turns', '3'], ''],
  ['campaign', ['play', 'campaign.yaml'], ''],
  ['generate', ['generate', 'a storm', '--force'], ''],
];
