import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { writeWithFolders } from '../base/files.js';
import { findCommonFolder } from '../base/paths.js';
import { suggestNotSecret } from '../base/secrets/environment.js';
import { findKey } from '../base/secrets/redaction.js';
import type { PlanText } from '../compiler/compiled.js';
import type { StartEvent } from '../journal/events.js';
import { MAIN_COPY } from '../journal/format.js';
import type { SweepEvent } from '../journal/schemas/sweep-events.js';
import { isModulePath, portablePath } from '../syntax/sources.js';

/** Lists a plan's files for the first event. Their copies keep their places relative to each other. */
export function listSources({ sources }: PlanText): StartEvent['sources'] {
  const files = sources.list().map(({ path }) => resolve(sources.folder, path));
  const root = findCommonFolder(sources.folder, files);
  return sources.list().map(({ path, hash, text, imports }) => ({
    copy: `sources/${portablePath(root, resolve(sources.folder, path))}`,
    hash,
    imports,
    path,
    // A replay needs the templates, and never the modules or what they read.
    text: isModulePath(path) || imports || !sources.isReadAsText(path) ? undefined : text,
  }));
}

export function writeCopies(folder: string, { document, sources }: PlanText, start: StartEvent | SweepEvent): void {
  const { type, sources: listed } = start;
  refuseKey(document.file, document.text);
  for (const { path } of listed) refuseKey(path, sources.load(path).text);
  refuseKey('A parameter or an option', JSON.stringify([start.model, 'params' in start && start.params]));
  writeFileSync(join(folder, MAIN_COPY[type]), document.text);
  for (const { path, copy } of listed) writeWithFolders(join(folder, copy), sources.load(path).text);
}

/** A replay needs these texts as they are, so they cannot be redacted. */
function refuseKey(place: string, text: string): void {
  const name = findKey(text);
  if (name !== undefined)
    throw new SimAgentError(
      `${place} holds the value of ${name}, and the record would keep it. Take it out. A hook can read process.env, and a program or an MCP command can have (env ${name}). ${suggestNotSecret(name)}`,
    );
}
