import { appendFileSync, existsSync, truncateSync } from 'node:fs';
import { damageError } from '../../base/errors.js';
import { sha256 } from '../../base/hash.js';
import type { Json, JsonObject } from '../../base/json.js';
import { readLines } from '../lines.js';

/** The fields of a first event that differ from trial to trial. They stand last in it, so that its line comes back as it was. */
const OWN_FIELDS = ['time', 'seed', 'input', 'oracle', 'scenario', 'branch', 'hash'];

/** What the first events of a variant's trials have in common, such as the plan and its templates, kept once. */
export class SharedStarts {
  /** The fields as JSON without its braces, by their id. */
  private readonly byId = new Map<string, string>();
  private readonly ids = new Map<string, string>();
  private wholeBytes = 0;
  private longest = 0;

  constructor(readonly file: string) {
    let number = 0;
    for (const { text, bytes, whole } of existsSync(file) ? readLines(file) : []) {
      number += 1;
      if (!whole) break;
      const [, id = '', fields = ''] = /^\{"id":"(\w+)",(.*)\}\r?$/s.exec(text) ?? [];
      if (id !== computeId(fields))
        throw damageError(`${file}:${number}`, 'its content does not match the hash that names it');
      this.keep(id, fields);
      this.wholeBytes += bytes;
    }
  }

  /** A first line with an id in place of the shared fields. Those are on the disk for good when this returns. */
  shorten(line: string): string {
    const first = '{"seq":1,';
    // Fields that are known already need no parsing.
    for (let end = line.indexOf(',"time":'); end >= 0; end = line.indexOf(',"time":', end + 1)) {
      const id = this.ids.get(line.slice(first.length, end));
      if (id) return `${first}"shared":"${id}"${line.slice(end)}`;
      if (end > this.longest + first.length) break;
    }
    const shared: JsonObject = {};
    const own: JsonObject = {};
    for (const [name, value] of Object.entries<Json>(JSON.parse(line)))
      if (name !== 'seq') (OWN_FIELDS.includes(name) ? own : shared)[name] = value;
    const fields = JSON.stringify(shared).slice(1, -1);
    return `${JSON.stringify({ seq: 1, shared: this.ids.get(fields) ?? this.add(fields), ...own })}\n`;
  }

  restore(line: string): string {
    return line.replace(/^\{"seq":1,"shared":"(\w+)"/, (all, id: string) => {
      const fields = this.byId.get(id);
      if (fields === undefined && !existsSync(this.file)) throw damageError(this.file, 'this file is missing');
      return fields === undefined ? all : `{"seq":1,${fields}`;
    });
  }

  private add(fields: string): string {
    const id = computeId(fields);
    const line = `{"id":"${id}",${fields}}\n`;
    if (existsSync(this.file)) truncateSync(this.file, this.wholeBytes);
    appendFileSync(this.file, line, { flush: true });
    this.wholeBytes += Buffer.byteLength(line);
    this.keep(id, fields);
    return id;
  }

  private keep(id: string, fields: string): void {
    this.byId.set(id, fields);
    this.ids.set(fields, id);
    this.longest = Math.max(this.longest, fields.length);
  }
}

function computeId(fields: string): string {
  return sha256(fields).slice(0, 16);
}
