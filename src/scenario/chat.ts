import { messageOf } from '../base/errors.js';
import { writeText } from '../base/files.js';
import { plural } from '../base/text.js';
import { askPerson } from '../effects/kinds/person.js';
import { performLocal } from '../effects/local-effect.js';
import { playScene } from './drafting.js';
import type { Driver } from './driver.js';
import { turnsAsYaml } from './saving.js';
import type { Session } from './session.js';
import { NO_DRIVER_MODEL } from './session.js';
import { steerOf, unknownCommand } from './steering.js';

const COMMANDS = ['scene', 'new', 'save', 'status', 'quit'];
const DEFAULT_FILE = 'chat.yaml';

/** A person types the percepts. */
export const chat: Driver<{ turns: number }> = {
  bound: ({ turns }) => ({ turns, calls: turns }),

  async drive(session, { turns }) {
    const saved = new Set<string>();
    // A scene that comes to no turn has still cost a call.
    for (let scenes = 0; session.taken < turns && scenes < turns; ) {
      const { command, text } = steerOf((await askPerson(session.effects('person'), '')) ?? '/quit');
      if (command === 'quit' || command === 'exit') return;
      if (command === '') await session.deliverAll(text === '' ? [] : [{ text }], turns);
      else if (command === 'save') session.say(await save(session, text || DEFAULT_FILE, saved));
      else if (command === 'new') {
        session.renew();
        session.say('This is a new subject, which remembers nothing.');
      } else if (command !== 'scene') session.say(unknownCommand(command, COMMANDS));
      else if (text === '') session.say('Describe it, like: /scene a stranger asks for the keys');
      else if (!session.runner.plan.drivers.has('driver')) session.say(NO_DRIVER_MODEL);
      else {
        scenes += 1;
        const played = await playScene(session, text, turns);
        if (typeof played === 'string') session.say(`The model's scene cannot be used: ${played}. Try again.`);
      }
    }
    session.say(`That was the last of ${plural(turns, 'turn')}. For more, give --turns.`);
  },
};

/** Gives what to tell the person. Only a file that this chat has written is written over. */
async function save(session: Session, file: string, saved: Set<string>): Promise<string> {
  if (session.turns.length === 0) return 'There is nothing to save yet.';
  const problem = await performLocal(
    session.effects('person'),
    'save',
    { file, percepts: session.turns.length },
    () => {
      try {
        writeText(file, turnsAsYaml(session, session.turns), saved.has(file) ? 'w' : 'wx');
        return null;
      } catch (error) {
        return messageOf(error);
      }
    },
  );
  if (problem === null) saved.add(file);
  return problem ?? `Saved ${plural(session.turns.length, 'percept')} to ${file}.`;
}
