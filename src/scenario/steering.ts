import { askPerson, takeTyped } from '../effects/kinds/person.js';
import type { Session } from './session.js';

/** A line that a person typed. Free text has the command `''`. */
export type Steer = { command: string; text: string };

export function steerOf(line: string): Steer {
  // A path like /etc/hosts is text, and so is whatever follows a second slash.
  const [, command, text = ''] = /^\/([a-z]+)(?:\s+(.*))?$/is.exec(line.trim()) ?? [];
  return command ? { command: command.toLowerCase(), text } : { command: '', text: line.trim().replace(/^\/\//, '/') };
}

/** What a person types while a driver runs by itself. Every look at it is an effect, so it replays. */
export class Steering {
  isCancelled = false;

  constructor(
    private readonly session: Session,
    /** Those that the driver takes, besides the ones that are handled here. */
    private readonly commands: string[],
  ) {}

  /** Gives what was typed since the last look. It waits only while the person has paused the run. */
  async poll(): Promise<Steer[]> {
    const effects = this.session.effects('person');
    const lines = [...(await takeTyped(effects))];
    const steers: Steer[] = [];
    for (let isPaused = false; !this.isCancelled && (isPaused || lines.length > 0); ) {
      const { command, text } = steerOf(
        lines.shift() ?? (await askPerson(effects, 'Paused. Type /resume to go on.')) ?? '/resume',
      );
      if (command === 'cancel' || command === 'quit') this.isCancelled = true;
      else if (command === 'pause' || command === 'resume') isPaused = command === 'pause';
      else if (command === '' ? text !== '' : this.commands.includes(command)) steers.push({ command, text });
      else if (command !== '')
        this.session.say(unknownCommand(command, ['cancel', 'pause', 'resume', 'status', 'report', ...this.commands]));
    }
    if (this.isCancelled) this.session.say('Cancelled.');
    return steers;
  }
}

export function unknownCommand(command: string, commands: string[]): string {
  return `${command === 'help' ? '' : `There is no /${command} here. `}The commands are ${commands.map((each) => `/${each}`).join(', ')}.`;
}
