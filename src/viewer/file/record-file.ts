// A record as one file that works offline.

import { gzipSync } from 'node:zlib';
import { isSweep } from '../../journal/folders.js';
import { listTraceFiles } from '../../report/traces/read-trace.js';
import { renderPage } from '../html.js';
import type { Opening } from '../page-data.js';
import { makePairOpening } from '../pair-opening.js';
import { nameForFile } from '../provenance.js';
import { type RunView, readRunView } from '../run-opening.js';
import { PageFiles } from './page-files.js';
import { packSweep } from './sweep-file.js';

export async function renderRecord(first: string, second?: string): Promise<string> {
  const files = new PageFiles();
  /** Each is packed JSON, by the name that the page asks for. */
  const parts = new Map<string, string>();
  const keep = (name: string, json: string): void => void parts.set(name, gzipSync(json).toString('base64'));
  const readRun = async (address: string): Promise<RunView> => {
    const view = await readRunView(address, nameForFile);
    files.add(address, listTraceFiles(view.trace));
    keep(`trace-${parts.size}`, JSON.stringify(view.trace));
    return view;
  };
  let opening: Opening;
  if (second !== undefined) opening = await makePairOpening(first, second, nameForFile, readRun);
  else if (isSweep(first)) opening = await packSweep(first, files, keep);
  else opening = { kind: 'run', run: (await readRun(first)).run };
  // Base64 means nothing to HTML.
  const packed = [...parts].map(([name, data]) => `<script type="text/plain" id="part-${name}">${data}</script>`);
  return renderPage(opening, files.toHtml() + packed.join('\n'));
}
