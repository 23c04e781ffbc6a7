// Checking a record takes no compiler, no role and no reader of replies, so it holds whatever becomes of those.

import { DivergenceError, SimAgentError } from '../../base/errors.js';
import { plural } from '../../base/text.js';
import { openJournal } from '../../journal/address.js';
import { isSweep } from '../../journal/folders.js';
import type { RunRecord } from '../../journal/record.js';
import { computeRunDigest } from '../runs/run-digest.js';
import { computeSweepDigest } from '../sweeps/sweep-digest.js';
import type { SweepRecord } from '../sweeps/sweep-record.js';
import { verifyRun } from './verify-run.js';
import { verifySweep } from './verify-sweep.js';

export interface VerifyOptions {
  /** The digest that the record must have. */
  expect?: string;
}

/** `version` is that of the release which wrote the record. */
export type Verification = { intact: true; digest: string; version: string };

/** Throws a `JournalError` that names the first damaged file, or a `DivergenceError` if it is another record than expected. */
export function verifyRecord(address: string, { expect }: VerifyOptions = {}): Verification {
  const { digest, version } = isSweep(address)
    ? describeSweep(verifySweep(address))
    : describeRun(verifyRun(openJournal(address)));
  expectDigest(address, digest, expect);
  return { intact: true, digest, version };
}

export function expectDigest(address: string, digest: string, expected: string | undefined): void {
  const given = expected?.trim().toLowerCase();
  if (given === undefined || given === digest) return;
  if (digest.startsWith(given))
    throw new SimAgentError(
      `The expected digest has only ${plural(given.length, 'digit')}, and a part proves too little. Give all ${digest.length}.`,
    );
  throw new DivergenceError(
    `${address} is not the expected record: it is another run, whose digest is ${digest}, not ${expected}. Check the folder and the digest that you gave.`,
  );
}

function describeRun(record: RunRecord): Omit<Verification, 'intact'> {
  return { digest: record.end?.digest ?? computeRunDigest(record), version: record.version };
}

function describeSweep(record: SweepRecord): Omit<Verification, 'intact'> {
  return { digest: computeSweepDigest(record), version: record.start.version };
}
