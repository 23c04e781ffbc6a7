import { openJournal } from '../../journal/address.js';
import { readRecord } from '../../records/runs/read-run.js';
import type { RunResult } from '../../records/runs/result.js';
import { isSigned } from './signature.js';

/** The file in the working folder to which `generate` saves unasked. A stranger's record does not get to name one. */
export function findGeneratedFile({ journal, scenario }: RunResult): string | undefined {
  const name = scenario?.driver === 'generate' && scenario.details.name;
  if (typeof name !== 'string' || !/^[\p{L}\p{N}_]+$/u.test(name)) return undefined;
  return isSigned(readRecord(openJournal(journal)).start) ? `${name}.yaml` : undefined;
}
