import { SimAgentError } from '../../base/errors.js';
import { oneLine, plural } from '../../base/text.js';
import { openJournal, parseTrialAddress } from '../../journal/address.js';
import { Key } from '../../journal/key.js';
import { isGap, listEntries } from '../../journal/trial-scores.js';
import { Narrator, type Passage } from '../../journal/views/narrator.js';
import { readRun } from '../../records/runs/read-run.js';
import { readSweep } from '../../records/sweeps/read-sweep.js';
import { deriveConclusions } from '../../runs/run-again.js';
import { dollars } from '../figures.js';
import { describeTokens } from '../paid-text.js';
import { foldSearches, type SearchTree } from './searches.js';

const REASON_CHARACTERS = 300;

/** A run's passages, and the latest tree of each search. Its usage stands last, but for the end and a trial's scores. */
export async function readTranscript(
  address: string,
): Promise<{ passages: Passage[]; searches: [string, SearchTree][] }> {
  const narrator = new Narrator();
  const passages: Passage[] = [];
  const record = await deriveConclusions(
    readRun(openJournal(address), (event) => passages.push(...narrator.passagesOf(event))),
  );
  const { calls, costUsd, paidUsd } = record.spending;
  const paid = paidUsd === costUsd ? '' : ` (${dollars(paidUsd)} paid)`;
  const title = `${plural(calls, 'call')}, ${describeTokens(record.spending.toSweepUsage())}, ${dollars(costUsd)}${paid}`;
  passages.splice(record.end ? -1 : passages.length, 0, {
    kind: 'usage',
    title,
    text: null,
    usage: record.spending.toAgentUsage(),
  });
  const latest = new Map(
    [...foldSearches(record)].map(([id, tree]) => [Key.parse(id).isInner ? id : Key.parse(id).agent, tree]),
  );
  return { passages: [...passages, ...readScores(address)], searches: [...latest] };
}

/** Only a trial has any, and they are in its sweep's journal. */
function readScores(address: string): Passage[] {
  const place = parseTrialAddress(address);
  if (!place) return [];
  const passage = (title: string, reason = ''): Passage => {
    // A command's verdict is at the end of what it prints.
    const end = reason.length > REASON_CHARACTERS ? `...${reason.slice(3 - REASON_CHARACTERS)}` : reason;
    return { kind: 'score', title, text: oneLine(end, 2 * REASON_CHARACTERS) || null };
  };
  try {
    const { start, trials } = readSweep(place.sweep);
    return (listEntries(trials[place.trial]) ?? []).flatMap((entry, at) => {
      const name = start.scorers[at]?.name;
      if (isGap(entry)) return passage(`${name} has no score`, oneLine(entry.error, REASON_CHARACTERS));
      if (entry.isIdle && entry.class === undefined) return [];
      return passage(`score ${name}: ${entry.class ?? entry.score}`, entry.reason);
    });
  } catch (error) {
    // The trial's own journal is whole, and still worth showing.
    if (error instanceof SimAgentError)
      return [passage('Its scores cannot be read', oneLine(error.message, REASON_CHARACTERS))];
    throw error;
  }
}
