import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { ROOT } from './study.ts';

/** A file of the public data sets, which docs/contributing.md says how to get. */
export function dataFile(name) {
  const file = join(process.env.SIM_AGENT_DATA ?? join(ROOT, '../shared/data'), name);
  if (!existsSync(file)) throw new Error(`This test needs ${name}. Set SIM_AGENT_DATA to the folder that holds it.`);
  return file;
}

export function jsonLines(file) {
  return (file.endsWith('.gz') ? gunzipSync(readFileSync(file)) : readFileSync(file))
    .toString()
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
}

export const GSM8K_SOLVERS = ['6b_finetuning', '6b_verification', '175b_finetuning', '175b_verification'];
