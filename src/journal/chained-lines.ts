import { sha256 } from '../base/hash.js';
import { canonicalJson, hasSortedKeys } from '../base/json.js';
import type { Event } from './events.js';
import { chainHash } from './format.js';

/** Room for the hash before an event, and for what closes its line. */
const MARGIN = 200;

/** Turns events into the lines of `events.jsonl`. Text is encoded once, for both its hash and its line. */
export class ChainedLines {
  size = 0;
  private bytes = Buffer.allocUnsafe(4000);

  constructor(
    public seq = 0,
    private hash = '',
  ) {}

  add(event: Event): void {
    const body = JSON.stringify(event);
    this.reserve(body.length * 3 + 2 * MARGIN);
    const { bytes, size } = this;
    this.seq += 1;
    const start = size + bytes.write(this.hash + this.seq, size, 'latin1');
    const end = start + bytes.write(body, start);
    // These bytes are what `chainHash` would hash.
    this.hash = hasSortedKeys(event)
      ? sha256(bytes.subarray(size, end))
      : chainHash(this.hash, this.seq, canonicalJson(event));

    const head = `{"seq":${this.seq},`;
    bytes.copyWithin(size + head.length, start + 1, end - 1);
    const tail = size + bytes.write(head, size, 'latin1') + end - start - 2;
    this.size = tail + bytes.write(`,"hash":"${this.hash}"}\n`, tail, 'latin1');
  }

  /** The lines so far. They are valid until the next `add`. */
  take(): Buffer {
    const lines = this.bytes.subarray(0, this.size);
    this.size = 0;
    return lines;
  }

  private reserve(more: number): void {
    if (this.size + more <= this.bytes.length) return;
    const larger = Buffer.allocUnsafe(2 * this.size + more);
    this.bytes.copy(larger, 0, 0, this.size);
    this.bytes = larger;
  }
}
