import type { JsonObject } from './json.js';

/** What JSON writes for each byte that it must escape. */
const ESCAPES = Array.from({ length: 93 }, (_, code) => JSON.stringify(String.fromCharCode(code)).slice(1, -1));
/** Text is encoded here, and copied from here with its escapes. */
const encoded = Buffer.allocUnsafeSlow(64 * 1024);
const encodedWords = new Int32Array(encoded.buffer);
/** A shorter text is copied here sooner than Node could be called to do it. */
const LONG_TEXT = 100;
const [QUOTE, BACKSLASH, COMMA, COLON] = [34, 92, 44, 58];
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [91, 93, 123, 125];

/** A growing buffer that takes the bytes of `JSON.stringify`, without making that text first. */
export class JsonBytes {
  bytes = Buffer.allocUnsafe(4000);
  size = 0;
  /** Turns false at an object whose keys are out of order. */
  isSorted = true;

  raw(bytes: Uint8Array): void {
    this.withRoom(bytes.length).set(bytes, this.size);
    this.size += bytes.length;
  }

  ascii(text: string): void {
    const bytes = this.withRoom(text.length);
    let { size } = this;
    for (let at = 0; at < text.length; at++) bytes[size++] = text.charCodeAt(at);
    this.size = size;
  }

  json(value: unknown): void {
    if (typeof value === 'string') this.text(value);
    else if (typeof value === 'number') this.ascii(Number.isFinite(value) ? `${value}` : 'null');
    else if (typeof value !== 'object' || value === null) this.ascii(`${value ?? null}`);
    else if (Array.isArray(value)) this.list(value);
    else this.object(value as JsonObject);
  }

  private list(items: unknown[]): void {
    this.byte(OPEN_LIST);
    for (let at = 0; at < items.length; at++) {
      if (at > 0) this.byte(COMMA);
      this.json(items[at]);
    }
    this.byte(CLOSE_LIST);
  }

  private object(fields: JsonObject): void {
    let previous: string | undefined;
    this.byte(OPEN_OBJECT);
    for (const key in fields) {
      const value = fields[key];
      if (value === undefined) continue;
      if (previous !== undefined) {
        this.byte(COMMA);
        if (key < previous) this.isSorted = false;
      }
      previous = key;
      this.text(key);
      this.byte(COLON);
      this.json(value);
    }
    this.byte(CLOSE_OBJECT);
  }

  private text(text: string): void {
    if (text.length < LONG_TEXT && this.plainText(text)) return;
    if (3 * text.length > encoded.length || !text.isWellFormed()) {
      const json = JSON.stringify(text);
      this.size += this.withRoom(3 * json.length).write(json, this.size);
      return;
    }
    const length = encoded.write(text);
    this.byte(QUOTE);
    for (let from = 0; from < length; ) {
      const to = nextEscape(from, length);
      this.copyEncoded(from, to);
      if (to < length) this.ascii(ESCAPES[encoded[to] as number] as string);
      from = to + 1;
    }
    this.byte(QUOTE);
  }

  /** Gives false, and adds nothing, unless the text is ASCII with nothing to escape. */
  private plainText(text: string): boolean {
    const bytes = this.withRoom(text.length + 2);
    let { size } = this;
    bytes[size++] = QUOTE;
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code < 32 || code > 126 || code === QUOTE || code === BACKSLASH) return false;
      bytes[size++] = code;
    }
    bytes[size++] = QUOTE;
    this.size = size;
    return true;
  }

  private copyEncoded(from: number, to: number): void {
    const bytes = this.withRoom(to - from);
    if (to - from > LONG_TEXT) bytes.set(new Uint8Array(encoded.buffer, from, to - from), this.size);
    else for (let at = from, place = this.size; at < to; ) bytes[place++] = encoded[at++] as number;
    this.size += to - from;
  }

  private byte(code: number): void {
    this.withRoom(1)[this.size++] = code;
  }

  private withRoom(more: number): Buffer {
    if (this.size + more > this.bytes.length)
      this.bytes = Buffer.concat([this.bytes.subarray(0, this.size)], 2 * this.size + more);
    return this.bytes;
  }
}

function nextEscape(from: number, end: number): number {
  for (let at = from; at < end; at++) {
    if (at % 4 === 0) while (at + 4 < end && isPlainWord(encodedWords[at >> 2] as number)) at += 4;
    const code = encoded[at] as number;
    if (code < 32 || code === QUOTE || code === BACKSLASH) return at;
  }
  return end;
}

/** Tests four bytes at once: a subtraction borrows into the top bit of each byte that is below what is taken from it. */
function isPlainWord(word: number): boolean {
  const borrows = (word - 0x20202020) | ((word ^ 0x22222222) - 0x01010101) | ((word ^ 0x5c5c5c5c) - 0x01010101);
  return (borrows & ~word & 0x80808080) === 0;
}
