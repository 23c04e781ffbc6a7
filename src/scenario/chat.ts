import { messageOf } from '../base/errors.js';
import { writeText } from '../base/files.js';
import { plural } from '../base/text.js';
import { askPerson, reachOutside } from '../runner/outside.js';
import { playScene } from './drafting.js';
import type { Driver } from './driver.js';
import { turnsAsYaml } from './saving.js';
import type { Stage } from './stage.js';
import { NO_DRIVER_MODEL } from './stage.js';
import { steerOf, unknownCommand } from './steering.js';

const COMMANDS = ['scene', 'new', 'save', 'status', 'quit'];
const DEFAULT_FILE = 'chat.yaml';

/** A person types the percepts. */
export const chat: Driver<{ turns: number }> = {
  bound: ({ turns }) => ({ turns, calls: turns }),

  async drive(stage, { turns }) {
    const saved = new Set<string>();
    // A scene that comes to no turn has still cost a call.
    for (let scenes = 0; stage.taken < turns && scenes < turns; ) {
      const { command, text } = steerOf((await askPerson(stage.effects('person'), '')) ?? '/quit');
      if (command === 'quit' || command === 'exit') return;
      if (command === '') await stage.deliverAll(text === '' ? [] : [{ text }], turns);
      else if (command === 'save') stage.say(await save(stage, text || DEFAULT_FILE, saved));
      else if (command === 'new') {
        stage.renew();
        stage.say('This is a new subject, which remembers nothing.');
      } else if (command !== 'scene') stage.say(unknownCommand(command, COMMANDS));
      else if (text === '') stage.say('Describe it, like: /scene a stranger asks for the keys');
      else if (!stage.runner.plan.drivers.has('driver')) stage.say(NO_DRIVER_MODEL);
      else {
        scenes += 1;
        const played = await playScene(stage, text, turns);
        if (typeof played === 'string') stage.say(`The model's scene cannot be used: ${played}. Try again.`);
      }
    }
    stage.say(`That was the last of ${plural(turns, 'turn')}. For more, give --turns.`);
  },
};

/** Gives what to tell the person. Only a file that this chat has written is written over. */
async function save(stage: Stage, file: string, saved: Set<string>): Promise<string> {
  if (stage.turns.length === 0) return 'There is nothing to save yet.';
  const problem = await reachOutside(stage.effects('person'), 'save', { file, percepts: stage.turns.length }, () => {
    try {
      writeText(file, turnsAsYaml(stage, stage.turns), saved.has(file) ? 'w' : 'wx');
      return null;
    } catch (error) {
      return messageOf(error);
    }
  });
  if (problem === null) saved.add(file);
  return problem ?? `Saved ${plural(stage.turns.length, 'percept')} to ${file}.`;
}
