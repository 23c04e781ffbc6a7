import { escapePattern } from '../text.js';
import { isWord, toBase64 } from './secret-rules.js';

/** A text to hide, and the variable that has it. */
export type Secret = { text: string; name: string };
type Found = { start: number; end: number; name: string };

/** A longer text is found by its pieces alone, since a pattern for it would be too large. */
const LONGEST_PATTERN = 1000;
const PROBE = 8;
/** A piece this long holds a whole probe, wherever the probes fall. */
const SHORTEST_PIECE = 16;
/** What many keys share: a vendor's prefix, the start of a JWT, and the frame and first line of a private key. */
const SHARED_PARTS = /^([a-z]+\d{0,2}[-_])+|^eyJ[\w-]+\.[\w-]+\.|-----BEGIN [A-Z ]+-----(\s|\\n)*.{0,64}|-----END.*/g;
const ESCAPES: Record<string, string> = {
  '\n': '\\\\{1,4}n',
  '\r': '\\\\{1,4}r',
  '\t': '\\\\{1,4}t',
  ' ': '\\+',
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '"': '&quot;',
  "'": '&#(?:x27|39);',
};

/** Finds a set of secrets in a text: whole, escaped, encoded or in part. */
export class SecretFinder {
  private readonly secrets: Secret[];
  private readonly patterns: { name: string; pattern: RegExp }[];
  /** All the patterns in one, since nearly every text has none of them. */
  private readonly anyPattern: RegExp;
  private readonly probes = new Map<string, { name: string; part: string; at: number }>();

  /** With `findsWords`, a secret that is an ordinary word is found wherever it stands, and not only after its name. */
  constructor(
    secrets: Secret[],
    private readonly findsWords: boolean,
  ) {
    this.secrets = secrets.filter(({ text }) => !isWord(text));
    this.patterns = secrets
      .filter(({ text }) => text.length <= LONGEST_PATTERN)
      .map((secret) => ({ name: secret.name, pattern: new RegExp(this.writePattern(secret), 'g') }));
    this.anyPattern = new RegExp(this.patterns.map(({ pattern }) => pattern.source).join('|') || '(?!)');
    for (const secret of this.secrets) this.addProbes(secret);
  }

  /** In order, and none overlapping. */
  find(text: string): Found[] {
    const found = this.findPieces(text);
    if (this.anyPattern.test(text)) {
      for (const { name, pattern } of this.patterns)
        for (const { index, 0: match } of text.matchAll(pattern))
          found.push({ start: index, end: index + match.length, name });
    }
    return found.length < 2 ? found : joinOverlapping(found);
  }

  /** Where the text ends in what may be the start of a secret, or else its length. */
  findOpenEnd(text: string): number {
    let earliest = text.length;
    for (const { text: secret } of this.secrets) {
      const first = secret.charAt(0);
      let at = text.indexOf(first, text.length - secret.length + 1);
      while (at >= 0 && at < earliest && !secret.startsWith(text.slice(at))) at = text.indexOf(first, at + 1);
      if (at >= 0) earliest = Math.min(earliest, at);
    }
    return earliest;
  }

  private writePattern({ text, name }: Secret): string {
    const forms = [...text].map(writeCharacter).join('');
    if (!isWord(text)) return [forms, ...listBase64Forms(text).map(escapePattern)].join('|');
    const end = '(?![A-Za-z\\d])';
    if (this.findsWords && text.length >= 6) return `${forms}(?<![A-Za-z\\d]${forms})${end}`;
    const afterName = `(?<=${escapePattern(name)}[\\\\"']{0,4} ?[=:] ?[\\\\"']{0,4}${forms})${end}`;
    const inUrl = `(?<=://[^\\s/:@]{0,100}:${forms})(?=@)`;
    return `${forms}(?:${afterName}|${inUrl})`;
  }

  private addProbes({ text, name }: Secret): void {
    // The names in JSON or in a connection string are no secret, and its keys are secrets of their own.
    if (/^[{[]|\w=.*;/.test(text)) return;
    // A piece of a short password could stand in an answer by chance.
    if (text.length < SHORTEST_PIECE && !this.findsWords) return;
    const part = text.replace(SHARED_PARTS, '');
    for (let at = 0; at + PROBE <= part.length; at++) this.probes.set(part.slice(at, at + PROBE), { name, part, at });
  }

  /** What a cut or a line break has left of a secret. Less of it is enough at either end of the text, or in a message. */
  private findPieces(text: string): Found[] {
    const found: Found[] = [];
    if (this.probes.size === 0 || text.length < PROBE) return found;
    const last = Math.max(PROBE, text.endsWith('...') ? text.length - 3 : text.length);
    const probeAt = (position: number): void => {
      const probe = this.probes.get(text.slice(position, position + PROBE));
      if (!probe) return;
      const offset = probe.at - position;
      let [start, end] = [position, position + PROBE];
      while (start > 0 && text[start - 1] === probe.part[start - 1 + offset]) start--;
      while (end < text.length && text[end] === probe.part[end + offset]) end++;
      const isEnough = end - start >= SHORTEST_PIECE || this.findsWords || start === 0 || end >= last;
      const piece = text.slice(start, end);
      if (isEnough && !isProse(piece) && !isFiller(piece)) found.push({ start, end, name: probe.name });
    };
    const stride = this.findsWords ? 1 : PROBE;
    for (let position = 0; position + PROBE <= text.length; position += stride)
      if (position >= (found.at(-1)?.end ?? 0)) probeAt(position);
    probeAt(last - PROBE);
    return found;
  }
}

/** A key may have words or a number in it, and an answer may have the same. */
function isProse(text: string): boolean {
  return text.split(/[^A-Za-z\d]+/).every((word) => /^([A-Z]?[a-z]{0,15}|[A-Z]{1,15}|\d{1,15})$/.test(word));
}

/** A made-up key may repeat one character, or count through the digits or the alphabet. So may an answer. */
function isFiller(text: string): boolean {
  const steps = [...text.slice(1)].map((_, at) => text.charCodeAt(at + 1) - text.charCodeAt(at));
  return steps.filter((step) => step === 0 || step === 1).length >= 0.7 * steps.length;
}

/** A character as it is, or as JSON, a URL or HTML would escape it, even twice. */
function writeCharacter(character: string): string {
  if (/[A-Za-z\d_-]/.test(character)) return character;
  const toHex = (code: number, digits: number): string =>
    code
      .toString(16)
      .padStart(digits, '0')
      .replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);
  const forms = [
    ESCAPES[character],
    [...new TextEncoder().encode(character)].map((byte) => `%(?:25)?${toHex(byte, 2)}`).join(''),
    character
      .split('')
      .map((unit) => `\\\\{1,4}u${toHex(unit.charCodeAt(0), 4)}`)
      .join(''),
    (/["'\\/]/.test(character) ? '\\\\{0,7}' : '') + escapePattern(character),
  ];
  return `(?:${forms.filter(Boolean).join('|')})`;
}

/** Within longer base64, as in a header for Basic authentication, a text may start at any of three places. */
function listBase64Forms(text: string): string[] {
  const bytes = new TextEncoder().encode(text);
  return [0, 1, 2].map((before) =>
    toBase64(text, before).slice(Math.ceil((before * 4) / 3), Math.floor(((before + bytes.length) * 4) / 3)),
  );
}

function joinOverlapping(found: Found[]): Found[] {
  const joined: Found[] = [];
  for (const each of found.sort((left, right) => left.start - right.start || right.end - left.end)) {
    const previous = joined.at(-1);
    if (previous && each.start < previous.end) previous.end = Math.max(previous.end, each.end);
    else joined.push(each);
  }
  return joined;
}
