import type { JsonObject } from './json.js';

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what JSON escapes, but for quotes and line ends
const NEEDS_RARE_ESCAPE = /[\\\0-\t\v-\x1f\ud800-\udfff]/;
/** A shorter text is copied here sooner than Node could be called to do it. */
const LONG_TEXT = 100;
const [QUOTE, BACKSLASH, COMMA, COLON] = [34, 92, 44, 58];
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [91, 93, 123, 125];

/** A growing buffer that takes the bytes of `JSON.stringify`, in half the time that it takes to make and encode that text. */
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
    if (NEEDS_RARE_ESCAPE.test(text)) this.utf8(JSON.stringify(text));
    else {
      this.byte(QUOTE);
      this.utf8(text.replaceAll('"', '\\"').replaceAll('\n', '\\n'));
      this.byte(QUOTE);
    }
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

  private utf8(text: string): void {
    this.size += this.withRoom(3 * text.length).write(text, this.size);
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
