import { DivergenceError, JournalError } from '../../base/errors.js';
import { findJournal } from '../../journal/folders.js';
import type { VerifyOptions } from '../../records/verify.js';
import { verifyRecord } from '../../records/verify.js';
import { EXIT } from '../errors.js';
import type { JournalFlags } from '../output.js';
import { Output, paint } from '../output.js';

export default function verify(run: string, flags: JournalFlags & VerifyOptions): number {
  const output = new Output(flags);
  try {
    const folder = findJournal(run, flags.journalDir);
    const verified = verifyRecord(folder, flags);
    output.result(verified, () =>
      paint(`intact: ${folder}, from sim-agent ${verified.version}\ndigest: ${verified.digest}`),
    );
    return EXIT.done;
  } catch (error) {
    if (!(error instanceof JournalError || error instanceof DivergenceError)) throw error;
    output.problem(error.message);
    output.result({ intact: false, digest: null, version: null, error: error.message });
    return EXIT.diverged;
  }
}
