// A journal holds what a tool or a program answered, but not what it left behind in a server or a folder.

import { SimAgentError } from '../base/errors.js';
import { blameFor } from '../base/stop.js';
import { clip } from '../base/text.js';
import type { RunRecord } from '../journal/record.js';
import type { ResumeOptions } from './options.js';

/** Whether a trial was ended by its subject. It then gets no second try, even if it has yet to be scored. */
export function hasOwnEnd({ end }: RunRecord): boolean {
  return end !== undefined && (end.reason === null || blameFor(end.reason) === 'plan');
}

/** Whether a trial has to start over, since its servers, its private copy and its environment have gone. */
export function hasLostState(record: RunRecord): boolean {
  return (
    record.changes.length > 0 ||
    hadEnvironment(record) ||
    [...record.effects.values()].some(({ type, kind }) => type === 'outcome' && kind === 'program')
  );
}

/** A single run's calls act on the real world, so only its user can say whether they may be made again. */
export function chooseToStartOver(record: RunRecord, { startOver, stateKept }: ResumeOptions): boolean {
  const { changes, folder } = record;
  if (startOver && stateKept) throw new SimAgentError('--start-over and --state-kept cannot both hold. Give one.');
  if (stateKept && hadEnvironment(record))
    throw new SimAgentError(
      `The environment of ${folder} has gone, so the run has to start over. Leave out --state-kept.`,
    );
  if (startOver || stateKept || changes.length === 0) return startOver === true || hadEnvironment(record);
  throw new SimAgentError(
    [
      `${folder} made MCP calls that may have changed something (${clip([...new Set(changes)].join(', '), 200)}), and a resume meets a new server. Say which holds:`,
      ...(hadEnvironment(record)
        ? []
        : [
            '  --state-kept  the server still has what they changed, as in files. Only a call that got no answer is made again.',
          ]),
      '  --start-over  it has forgotten them. They are all made again, and the replies that were paid for are reused.',
    ].join('\n'),
  );
}

function hadEnvironment({ effects }: RunRecord): boolean {
  return [...effects.values()].some(({ type, kind }) => type === 'outcome' && kind === 'environment');
}
