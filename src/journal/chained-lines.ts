import { sha256 } from '../base/hash.js';
import { canonicalJson } from '../base/json.js';
import { JsonBytes } from '../base/json-bytes.js';
import type { Event } from './events.js';
import { chainHash } from './format.js';
/** Turns events into the lines of `events.jsonl`. Text is encoded once, for both its hash and its line. */
export class ChainedLines {
  private readonly out = new JsonBytes();
  private readonly hashBytes = Buffer.alloc(64);

  constructor(
    public seq = 0,
    private hash = '',
  ) {
    this.hashBytes.write(hash);
  }

  get size(): number {
    return this.out.size;
  }

  add(event: Event): void {
    const { out } = this;
    const lineStart = out.size;
    const seq = `${++this.seq}`;
    out.raw(this.hashBytes);
    out.ascii(seq);
    const bodyStart = out.size;
    out.isSorted = true;
    out.json(event);
    const { bytes, size: end } = out;
    // These bytes are what `chainHash` would hash.
    const hashed = new Uint8Array(bytes.buffer, bytes.byteOffset + lineStart, end - lineStart);
    this.hash = out.isSorted && this.seq > 1 ? sha256(hashed) : chainHash(this.hash, this.seq, canonicalJson(event));

    out.size = lineStart;
    out.ascii('{"seq":');
    out.ascii(seq);
    out.ascii(',');
    bytes.copyWithin(out.size, bodyStart + 1, end - 1);
    out.size += end - bodyStart - 2;
    out.ascii(',"hash":"');
    this.hashBytes.write(this.hash, 'latin1');
    out.raw(this.hashBytes);
    out.ascii('"}\n');
  }

  /** The lines so far. They are valid until the next `add`. */
  take(): Buffer {
    const lines = this.out.bytes.subarray(0, this.out.size);
    this.out.size = 0;
    return lines;
  }
}
