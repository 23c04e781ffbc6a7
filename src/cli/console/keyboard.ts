import { steerOf } from '../../scenario/steering.js';
import { choiceIn } from '../live/person.js';

/** The lines that a person has typed, until the run takes them. */
export class Keyboard {
  private readonly lines: string[] = [];
  private isEnded = false;
  private wake: (() => void) | undefined;

  get waiting(): number {
    return this.lines.length;
  }

  add(line: string): void {
    this.lines.push(line);
    this.wake?.();
  }

  end(): void {
    this.isEnded = true;
    this.wake?.();
  }

  readonly takeAll = (): string[] => this.lines.splice(0);

  /** Null once no more will come, or none has within `patienceMs`. */
  async next(patienceMs?: number): Promise<string | null> {
    if (this.lines.length === 0 && !this.isEnded) {
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>((resolve) => {
        this.wake = resolve;
        if (patienceMs !== undefined) timer = setTimeout(resolve, patienceMs);
      });
      clearTimeout(timer);
    }
    return this.lines.shift() ?? null;
  }

  /** Waits for one of the choices. Lines that came before the question are no answer to it, and are kept, as are commands. */
  async choose(choices: string[], ask: () => void): Promise<string | null> {
    const kept = this.takeAll();
    try {
      for (;;) {
        ask();
        const line = await this.next();
        const choice = line === null ? null : choiceIn(line.replace(/^\/choose\s/i, ''), choices);
        if (choice !== undefined) return choice;
        kept.push(line as string);
        if (['cancel', 'quit'].includes(steerOf(line as string).command)) return null;
      }
    } finally {
      this.lines.unshift(...kept);
    }
  }
}
