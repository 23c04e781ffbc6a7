import type { Tokens } from './tokens.js';

/** A request that goes wrong sooner than this, before any answer, met a dead connection and was never served. */
const LONG_SILENCE_MS = 10_000;
/** With these, a gateway says that it has given up waiting for a model that is still at work. */
const GATEWAY_TIMEOUTS = [504, 524];

/** What has come of one try so far. Its adapter keeps this up, so that the try can be charged if the reply is lost. */
export class Arrival {
  /** The pieces of text, thinking and tool calls that have come, and their size. */
  pieces = 0;
  bytes = 0;
  /** The size of a body that could not be read. */
  unreadBytes = 0;
  hasTimedOut = false;
  /** Those of a whole reply, which may yet be lost while its origin is confirmed. */
  tokens: Tokens | undefined;
  private state: 'sent' | 'whole' | 'stream' | 'refused' = 'sent';
  private readonly sentAt = performance.now();

  /** The server has begun to answer. Unless that is a stream, the model has made its whole reply by now. */
  begin(isStream: boolean): void {
    this.state = isStream ? 'stream' : 'whole';
  }

  /** A whole reply has been read, and these are its parts. */
  addWhole(parts: string[]): void {
    this.state = 'stream';
    for (const part of parts) this.add(part);
  }

  /** The server gave an error in place of an answer. */
  refuse(status?: number): void {
    this.state = GATEWAY_TIMEOUTS.includes(status ?? 0) ? 'sent' : 'refused';
    this.unreadBytes = 0;
  }

  /** A request that was refused is sent again, in another form. */
  sendAgain(): void {
    this.state = 'sent';
  }

  add(piece: string): void {
    if (piece === '') return;
    this.pieces += 1;
    this.bytes += Buffer.byteLength(piece);
  }

  get hasBegun(): boolean {
    return this.pieces > 0 || this.state === 'whole' || this.state === 'stream';
  }

  /** A model that thinks in silence is billed too. */
  get wasServed(): boolean {
    return this.hasBegun || (this.state === 'sent' && this.hasWaitedLong);
  }

  /** Whether the model was at work for long, with nothing to show for it. */
  get wasSilent(): boolean {
    return this.pieces === 0 && this.hasWaitedLong;
  }

  /** How much the model has said, unless that was not seen. */
  get replyBytes(): number | undefined {
    return this.pieces > 0 || (this.state === 'stream' && !this.wasSilent) ? this.bytes : undefined;
  }

  private get hasWaitedLong(): boolean {
    return this.hasTimedOut || performance.now() - this.sentAt >= LONG_SILENCE_MS;
  }
}
