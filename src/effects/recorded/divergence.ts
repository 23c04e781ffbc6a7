import { structuredPatch } from 'diff';
import { describeDifference, findAnyDifference } from '../../base/difference.js';
import { DivergenceError } from '../../base/errors.js';
import { clip } from '../../base/text.js';
import type { EffectEvent, OutcomeEvent, StepEvent } from '../../journal/events.js';
import { Key } from '../../journal/key.js';
import { readEvents } from '../../journal/reader.js';
import type { JournalSource } from '../../journal/source.js';
import { Requests } from '../../journal/views/requests.js';
import { readStoredReply } from '../../models/read-reply.js';
import type { Effect } from '../effect.js';

const MAX_LINE_CHARACTERS = 2000;
const LEAD_CHARACTERS = 80;
const MAX_DIFF_LINES = 60;

export function divergence({ agent, activation }: Key, what: string): DivergenceError {
  return new DivergenceError(`The run diverges from its journal at ${agent}, activation ${activation}: ${what}`);
}

export function differentRequest(source: JournalSource, recorded: EffectEvent, effect: Effect): DivergenceError {
  const requests = new Requests();
  readEvents(source, (event) => requests.add(event));
  for (const event of effect.attachments?.(() => false) ?? []) requests.add(event);
  const lines = diffLines(requests.describe(recorded.request), requests.describe(effect.request));
  return divergence(Key.parse(recorded.key), `the request ${recorded.key} differs (- recorded, + now).\n${lines}`);
}

export function differentStep(recorded: StepEvent, step: StepEvent): DivergenceError {
  return divergence(
    Key.of(step.agent, step.activation),
    `it goes another way (- recorded, + now).\n${diffLines(describeStep(recorded), describeStep(step))}`,
  );
}

export function describeStep(step: StepEvent): string {
  const head = `${step.agent}/${step.activation}`;
  if (step.type === 'activation')
    return `${head} starts${step.from ? ` after ${step.from}` : ''}${step.rejected ? ', which rejected' : ''}\n`;
  if (step.type !== 'route') return `${head} ${step.type}\n${JSON.stringify(step.data, null, 1)}\n`;
  const packets = step.packets.map(
    ({ author, outputHash, taints }) =>
      `output of ${author}: ${outputHash.slice(0, 16)}\n${taints.map(({ agent, reason }) => `taint: ${reason} by ${agent}\n`).join('')}`,
  );
  return `${head} ends\nverdict: ${step.verdict}\nto: ${step.to.join(', ') || 'nobody'}\n${step.critique ? `critique: ${step.critique}\n` : ''}${packets.join('')}`;
}

/** The lines that differ, with a little context. */
export function diffLines(before: string, after: string): string {
  const patch = structuredPatch('', '', before, after, '', '', { context: 2, timeout: 2000 });
  const lines = patch?.hunks.flatMap((hunk) => hunk.lines) ?? [`-${before}`, `+${after}`];
  const shown = lines
    .filter((line) => !line.startsWith('\\'))
    .map((line, _, all) => `  ${line[0]} ${aroundChange(line, all)}`);
  return [...shown.slice(0, MAX_DIFF_LINES), ...(shown.length > MAX_DIFF_LINES ? ['  …'] : [])].join('\n');
}

/** A long line is shown from just before where it parts from the line that is most like it on the other side. */
function aroundChange(line: string, lines: string[]): string {
  const text = line.slice(1);
  if (text.length <= MAX_LINE_CHARACTERS) return text;
  const others =
    line[0] === ' '
      ? []
      : lines.slice(0, 2 * MAX_DIFF_LINES).filter((other) => other[0] === (line[0] === '+' ? '-' : '+'));
  const shared = others.reduce((most, other) => {
    let at = 1;
    while (at < line.length && line[at] === other[at]) at += 1;
    return Math.max(most, at - 1);
  }, 0);
  const start = shared > MAX_LINE_CHARACTERS / 2 ? shared - LEAD_CHARACTERS : 0;
  return (start > 0 ? '...' : '') + clip(text.slice(start), MAX_LINE_CHARACTERS);
}

/** Throws if today's rules read a recorded reply another way than its run did. */
export function checkReading(recorded: OutcomeEvent, { kind, model }: Effect): void {
  if (kind !== 'model' || !model || !recorded.usage) return;
  const difference = findAnyDifference(readStoredReply(recorded, model, recorded.usage).value, recorded.value);
  if (difference)
    throw divergence(
      Key.parse(recorded.key),
      `the reply of ${recorded.key} is read another way: its ${describeDifference(difference, 'now', 'in the record')}.`,
    );
}
