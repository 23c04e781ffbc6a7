import { sha256 } from '../base/hash.js';
import type { Json } from '../base/json.js';
import type { Packet } from '../plan/packet.js';

/** What one agent has been sent and has made, in the course of a run. */
export class History {
  activations = 0;
  readonly all: Record<string, Json[]> = Object.create(null);
  /** What its role keeps between activations. */
  readonly kept = new Map<string, unknown>();
  private readonly seen = new Set<number>();
  private readonly unhashed: string[] = [];
  private hash = '';

  /** A packet counts once, however many routes bring it. */
  add({ id, author, output, outputHash }: Packet): void {
    if (this.seen.has(id)) return;
    this.seen.add(id);
    this.all[author] ??= [];
    this.all[author].push(output);
    this.unhashed.push(author, outputHash);
  }

  /** A new turn keeps only the agent's own outputs. */
  startTurn(own: string): void {
    this.seen.clear();
    for (const author of Object.keys(this.all)) {
      if (author === own) continue;
      delete this.all[author];
      this.unhashed.push(author, 'forgotten');
    }
  }

  /** Covers `all`, at a cost that does not grow with it. */
  fingerprint(): string {
    for (let at = 0; at < this.unhashed.length; at += 2)
      this.hash = sha256(`${this.hash} ${this.unhashed[at]} ${this.unhashed[at + 1]}`);
    this.unhashed.length = 0;
    return this.hash;
  }
}
