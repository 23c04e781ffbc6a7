import { plural } from '../../base/text.js';
import { openJournal } from '../../journal/address.js';
import { Key } from '../../journal/key.js';
import { Narrator, type Passage } from '../../journal/views/narrator.js';
import { readRun } from '../../records/runs/read-run.js';
import { deriveConclusions } from '../../runs/run-again.js';
import { dollars } from '../figures.js';
import { describeTokens } from '../paid-text.js';
import { foldSearches, type SearchTree } from './searches.js';

/** A run's passages, and the latest tree of each search. Its usage stands last, but for the end. */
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
  return { passages, searches: [...latest] };
}
