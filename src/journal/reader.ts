import { damageError, JournalError } from '../base/errors.js';
import { hashJson } from '../base/hash.js';
import { asText, canonicalJson, isObject, isPlain, type JsonObject, MAX_JSON_DEPTH, toJson } from '../base/json.js';
import { EVENT_SCHEMAS, type JournalEvent } from './events.js';
import type { Tail } from './format.js';
import { FORMAT_VERSION } from './format.js';
import { chainHash } from './hashing.js';
import { messageId } from './message.js';
import type { SweepEvent } from './schemas/sweep-events.js';
import type { JournalLine, JournalSource } from './source.js';
import { firstLineSource } from './source.js';

const HASH_SUFFIX_LENGTH = ',"hash":""}'.length + 64;
const LINE_HASH = /"hash":"(\w{64})"\}$/;
/** How deep in an event a user's value may start. */
const EVENT_DEPTH = MAX_JSON_DEPTH + 10;
const ROUNDING_USD = 1e-6;

/** Hands each event to `visit`, once its place in the chain and its shape are checked. Drops a torn last line. */
export function readEvents(source: JournalSource, visit: (event: JournalEvent) => void): Tail {
  const reader = new ChainReader();
  for (const event of reader.read(source)) visit(event);
  return reader.tail;
}

/** Checks a journal's events in their order, and can go on later with those that were appended. */
export class ChainReader {
  /** While an event is handed out, this is where it ends. */
  readonly tail: Tail = { seq: 0, hash: '', bytes: 0, endsInNewline: true };
  private readonly lostUsd = new Map<string, number>();

  /** `source` starts at the tail. */
  *read(source: JournalSource): Generator<JournalEvent> {
    const { tail } = this;
    for (const journalLine of source.lines()) {
      const isBlank = journalLine.text.trim() === '';
      const event = isBlank ? undefined : this.check(journalLine);
      if (!isBlank && !event) break;
      tail.bytes += journalLine.bytes;
      tail.endsInNewline = journalLine.whole;
      if (!event) continue;
      [tail.seq, tail.hash] = [event.seq, event.hash];
      if (Object.hasOwn(EVENT_SCHEMAS, event.type)) yield upgradeEvent(event);
    }
    if (tail.seq === 0)
      throw new JournalError(
        `${source.file}:1: the journal has no whole event, so its run never began. Run the plan again.`,
      );
  }

  /** Nothing, for a torn last line. */
  private check({ text, whole, file, number }: JournalLine): JournalEvent | undefined {
    const line = text.trim();
    const event = parseLine(line);
    if (!event && !whole) return undefined;
    if (!event) throw damageError(`${file}:${number}`, 'this line is not a JSON object');
    if (this.tail.seq === 0) refuseNewerFormat(event, file);
    const problem = problemWith(event, line, this.tail) ?? countLostTry(event as JournalEvent, this.lostUsd);
    if (problem) throw damageError(`${file}:${number}`, problem);
    return event as JournalEvent;
  }
}

/** One line's event, if it matches its hash, given the hash that ends the line before. */
export function checkLink(line: string, before: string): JournalEvent | undefined {
  const event = parseLine(line);
  const tail = { seq: Number(asText(event?.seq)) - 1, hash: LINE_HASH.exec(before)?.[1] ?? '' };
  return event && !problemWith(event, line, tail) ? (event as JournalEvent) : undefined;
}

/**
 * Goes on past damage, and hands over each event that still matches its hash, given the hash that ends the line before.
 * That serves to reuse what was paid for, and never to show a result.
 */
export function salvageEvents(
  source: JournalSource,
  visit: (event: JournalEvent) => void,
  onDamage: (place: string, cause: string) => void,
): void {
  let hash = '';
  for (const { text, whole, file, number } of source.lines()) {
    const line = text.trim();
    if (line === '') continue;
    const event = parseLine(line);
    if (!event && !whole) break;
    if (event?.seq === 1) refuseNewerFormat(event, file);
    const problem = event
      ? problemWith(event, line, { seq: Number(asText(event.seq)) - 1, hash })
      : 'this line is not a JSON object';
    if (problem) onDamage(`${file}:${number}`, problem);
    else if (Object.hasOwn(EVENT_SCHEMAS, event?.type as string)) visit(upgradeEvent(event as JournalEvent));
    hash = asText(event?.hash ?? LINE_HASH.exec(line)?.[1]);
  }
}

function parseLine(line: string): JsonObject | undefined {
  try {
    const value: unknown = JSON.parse(line);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

function refuseNewerFormat({ format, version }: JsonObject, file: string): void {
  if (typeof format !== 'number' || format <= FORMAT_VERSION) return;
  throw new JournalError(
    `${file} is in journal format ${format}, from sim-agent ${asText(version)}, and this release reads up to format ${FORMAT_VERSION}. Upgrade sim-agent.`,
  );
}

function problemWith(event: JsonObject, line: string, tail: Pick<Tail, 'seq' | 'hash'>): string | undefined {
  const seq = tail.seq + 1;
  if (event.seq !== seq) return `event ${seq} should stand here, so a line was dropped, added or moved`;
  if (typeof event.type !== 'string' || (event.type === 'start' || event.type === 'sweep') !== (seq === 1))
    return 'this event is out of place';
  try {
    if (!hashHolds(event, line, tail.hash, seq)) return 'its hash does not match, so this line was changed';
    // Whatever uses a value later may then recurse into it.
    if (!isPlain(event, -EVENT_DEPTH)) toJson(event, '', -EVENT_DEPTH);
    if (!Object.hasOwn(EVENT_SCHEMAS, event.type)) return undefined;
    const issue = EVENT_SCHEMAS[event.type as keyof typeof EVENT_SCHEMAS].safeParse(event).error?.issues[0];
    if (issue) return `the field "${issue.path.join('.') || 'value'}" of this ${event.type} event is not valid`;
    if (event.type === 'start' && Number(event.format) >= 3 && !event.topology)
      return 'this start event has no topology';
    return idHolds(event as JournalEvent) ? undefined : 'its content does not match the hash that names it';
  } catch {
    return 'a value in it nests too deeply';
  }
}

/** A correction that took back more than a call was charged would raise the limit on cost unseen. */
function countLostTry(event: JournalEvent, lostUsd: Map<string, number>): string | undefined {
  if (event.type !== 'unused') return undefined;
  const call = `${event.trial} ${event.key}`;
  const totalUsd = (lostUsd.get(call) ?? 0) + event.usage.costUsd;
  lostUsd.set(call, totalUsd);
  return totalUsd < -ROUNDING_USD ? 'it takes back more than its call was charged' : undefined;
}

function hashHolds(event: JsonObject, line: string, previousHash: string, seq: number): boolean {
  // Most lines are canonical as written, which spares serialising them again.
  const prefix = `{"seq":${seq},`;
  const asWritten = line.startsWith(prefix) ? `{${line.slice(prefix.length, -HASH_SUFFIX_LENGTH)}}` : '';
  if (line.endsWith(`,"hash":"${chainHash(previousHash, seq, asWritten)}"}`)) return true;
  return event.hash === chainHash(previousHash, seq, canonicalJson({ ...event, seq: undefined, hash: undefined }));
}

/** The digest covers prompts and settings through these ids, so what is shown under one must be what it hashes. */
function idHolds(event: JournalEvent): boolean {
  if (event.type === 'message') return event.id === messageId(event.previous, event);
  if (event.type === 'settings') return event.id === hashJson(event.settings);
  return event.type !== 'outcome' || event.requestHash === hashJson(event.request);
}

function upgradeEvent(event: JournalEvent): JournalEvent {
  if ((event.type !== 'start' && event.type !== 'sweep') || event.format >= 3) return event;
  // Before 0.2.0 was out, its records named 0.1.0.
  const version = event.format === 2 && event.version === '0.1.0' ? '0.2.0' : event.version;
  return { ...event, version };
}

/** Reads only the first event, and gives it if that is a sound start of a sweep. */
export function readSweepStart(folder: string): SweepEvent | undefined {
  let start: SweepEvent | undefined;
  readEvents(firstLineSource(folder), (event) => {
    if (event.type === 'sweep') start = event;
  });
  return start;
}
