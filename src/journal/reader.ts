import { join } from 'node:path';
import { JournalError } from '../base/errors.js';
import { hashJson } from '../base/hash.js';
import { canonicalJson, isObject, type JsonObject, toJson } from '../base/json.js';
import { EVENT_SCHEMAS, type JournalEvent } from './events.js';
import type { Tail } from './format.js';
import { EVENTS_FILE, FORMAT_VERSION } from './format.js';
import { chainHash, messageId } from './hashing.js';
import { readLines } from './lines.js';

const HASH_SUFFIX_LENGTH = ',"hash":""}'.length + 64;

/** Hands each event to `visit`, once its place in the chain and its shape are checked. Drops a torn last line. */
export function readEvents(folder: string, visit: (event: JournalEvent) => void): Tail {
  const file = join(folder, EVENTS_FILE);
  const tail: Tail = { seq: 0, hash: '', bytes: 0, endsInNewline: true };
  let lineNumber = 0;
  const damaged = (cause: string): JournalError =>
    new JournalError(`${file}:${lineNumber}: the journal is damaged: ${cause}. Restore it from an intact copy.`);

  for (const { text, bytes, whole } of readLines(file)) {
    lineNumber += 1;
    const line = text.trim();
    if (line !== '') {
      const event = parseLine(line);
      if (!event && !whole) break;
      if (!event) throw damaged('this line is not a JSON object');
      if (tail.seq === 0) refuseNewerFormat(event, file);
      const problem = problemWith(event, line, tail);
      if (problem) throw damaged(problem);
      tail.seq += 1;
      tail.hash = event.hash as string;
      if (Object.hasOwn(EVENT_SCHEMAS, event.type as string)) visit(event as JournalEvent);
    }
    tail.bytes += bytes;
    tail.endsInNewline = whole;
  }
  if (tail.seq === 0)
    throw new JournalError(`${file}:1: the journal has no whole event, so its run never began. Run the plan again.`);
  return tail;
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
    `${file} is in journal format ${format}, from sim-agent ${String(version)}, and this release reads up to format ${FORMAT_VERSION}. Upgrade sim-agent.`,
  );
}

function problemWith(event: JsonObject, line: string, tail: Tail): string | undefined {
  const seq = tail.seq + 1;
  if (event.seq !== seq) return `event ${seq} should stand here, so a line was dropped, added or moved`;
  if (typeof event.type !== 'string' || (event.type === 'start' || event.type === 'sweep') !== (seq === 1))
    return 'this event is out of place';
  try {
    if (!hashHolds(event, line, tail.hash, seq)) return 'its hash does not match, so this line was changed';
    // Whatever uses a value later may then recurse into it.
    if (typeof event.value === 'object' || event.type === 'start') toJson(event.value ?? event.input ?? null, '', -2);
    if (!Object.hasOwn(EVENT_SCHEMAS, event.type)) return undefined;
    const issue = EVENT_SCHEMAS[event.type as keyof typeof EVENT_SCHEMAS].safeParse(event).error?.issues[0];
    if (issue) return `the field "${issue.path.join('.') || 'value'}" of this ${event.type} event is not valid`;
    return idHolds(event as JournalEvent) ? undefined : 'its content does not match the hash that names it';
  } catch {
    return 'a value in it nests too deeply';
  }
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
