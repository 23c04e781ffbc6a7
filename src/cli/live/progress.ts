import { StreamRedactor } from '../../base/secrets/redaction.js';
import { oneLine } from '../../base/text.js';
import type { TracePart } from '../../effects/services.js';
import { isCall } from '../../journal/effect-kinds.js';
import type { Event } from '../../journal/events.js';
import { logLine } from '../../journal/views/log-line.js';
import { Narrator, routeText } from '../../journal/views/narrator.js';
import type { Watch } from '../../runs/watch.js';
import { type CommonFlags, paint } from '../output.js';
import { formatPassage } from '../text/passages.js';
import { personAtTerminal } from './person.js';
import { StatusLine } from './status-line.js';

export type ShownFlags = CommonFlags & { dev?: boolean; trace?: boolean };

/** Shows a run as it goes: a line for each activation and, on a terminal, the text that is arriving. */
class Progress {
  private readonly line = new StatusLine();
  private readonly narrator: Narrator | undefined;
  private agent = '';
  private arriving = '';
  private readonly redactor = new StreamRedactor();

  constructor(
    private readonly mostCalls: number,
    private readonly flags: ShownFlags,
    private calls = 0,
  ) {
    this.narrator = flags.dev ? new Narrator() : undefined;
  }

  readonly onAppend = (event: Event): void => {
    if (event.type === 'activation') this.agent = event.agent;
    if (event.type === 'outcome' && isCall(event.kind)) this.calls += 1;
    this.arriving = '';
    if (event.type === 'outcome') this.redactor.flush();
    if (this.narrator)
      for (const passage of this.narrator.passagesOf(event)) this.line.print(formatPassage(passage, process.stderr));
    else if (event.type === 'route' && !this.flags.trace) {
      const counted = paint(`(${this.calls}/${this.mostCalls} calls)`, 'dim', process.stderr);
      this.line.print(`${paint(event.agent, 'cyan', process.stderr)} ${paint(routeText(event))} ${counted}`);
    } else if (event.type === 'retry' || event.type === 'warning')
      this.line.print(paint(logLine(event), 'yellow', process.stderr));
    this.line.show(this.status);
  };

  readonly onTrace = (part: TracePart, text: string): void => {
    if (this.flags.trace) this.line.print(traceLine(part, text));
  };

  get onText(): ((text: string) => void) | undefined {
    if (!this.line.isLive) return undefined;
    return (text) => {
      this.arriving = (this.arriving + this.redactor.push(text) + this.redactor.release()).slice(-this.line.width);
      this.line.show(this.status);
    };
  }

  close(): void {
    this.line.close();
  }

  private readonly status = (): string => {
    const head = `${this.agent} · ${this.calls} of at most ${this.mostCalls} calls`;
    return this.arriving === ''
      ? head
      : `${head} · ${this.arriving.slice(-Math.max(1, this.line.width - head.length - 3))}`;
  };
}

export function traceLine(part: TracePart, text: string): string {
  const [label, said] = part === 'reply' ? ['action', `respond: ${text}`] : [part, text];
  return `${paint(`[${label}]`.padEnd(9), 'cyan', process.stderr)} ${oneLine(said, 500)}`;
}

/** How a run is shown, and how it reaches the person. */
export interface Display {
  watch: Watch;
  close(): void;
}

export function progressDisplay(mostCalls: number, flags: ShownFlags, calls?: number): Display {
  const progress = flags.quiet ? undefined : new Progress(mostCalls, flags, calls);
  const close = (): void => progress?.close();
  return {
    watch: {
      onAppend: progress?.onAppend,
      observers: { onText: progress?.onText, onTrace: progress?.onTrace },
      person: { ask: personAtTerminal(close) },
    },
    close,
  };
}
