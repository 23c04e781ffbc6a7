import { DivergenceError, JournalError } from '../../base/errors.js';
import { findJournal } from '../../journal/folders.js';
import { describeUnchecked } from '../../records/runs/earlier-runs.js';
import type { Verification, VerifyOptions } from '../../records/verify/verify.js';
import { expectDigest, verifyRecord } from '../../records/verify/verify.js';
import { EXIT } from '../errors.js';
import type { JournalFlags } from '../output.js';
import { Output, paint } from '../output.js';

export default function verify(run: string, flags: JournalFlags & VerifyOptions): number {
  const output = new Output(flags);
  let verified: Verification | undefined;
  try {
    const folder = findJournal(run, flags.journalDir);
    verified = verifyRecord(folder);
    const { digest, version } = verified;
    expectDigest(folder, digest, flags.expect);
    output.result(verified, () => paint(`intact: ${folder}, from sim-agent ${version}\ndigest: ${digest}`));
    const unchecked = describeUnchecked(version);
    if (unchecked) output.note(unchecked);
    return EXIT.done;
  } catch (error) {
    if (!(error instanceof JournalError || error instanceof DivergenceError)) throw error;
    output.problem(error.message);
    // A script that gave --expect must not take another record for its own.
    output.result({ digest: null, version: null, ...verified, intact: false, error: error.message });
    return EXIT.diverged;
  }
}
