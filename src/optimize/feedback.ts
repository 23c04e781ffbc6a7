import type { Json } from '../base/json.js';
import { asText } from '../base/json.js';
import { clip } from '../base/text.js';
import { describeFile, replaceFiles } from '../journal/files/file-ref.js';
import { Key } from '../journal/key.js';
import { readEvents } from '../journal/reader.js';
import type { RunRecord } from '../journal/record.js';
import { isRight } from '../journal/trial-scores.js';
import { withoutColumn } from '../records/rows/columns.js';
import type { Row } from '../records/rows/row.js';
import { foldResult } from '../records/runs/result.js';
import type { Reply } from '../replies/reply.js';
import { flawsOf } from '../replies/reply.js';
import type { OptimizeTexts } from './texts.js';

/** What a parent did in one trial on a feedback row. */
export interface Observation {
  row: Row;
  run: RunRecord;
  score: number;
  /** The scorers' reasons, and the error of a plan that failed. */
  reasons: string[];
}

const SHOWN_CHARACTERS = 1500;

/** Failures first. */
export function feedbackText(observations: Observation[], texts: OptimizeTexts): string {
  const parts: string[] = [];
  for (const { row, run, score, reasons } of observations.toSorted((left, right) => left.score - right.score)) {
    const output = asText(foldResult(run).output);
    parts.push(
      texts.get('feedbackRow')({
        input: clip(asText(replaceFiles(withoutColumn(row.input, 'shots'), describeFile)), SHOWN_CHARACTERS),
        // An answer stands at the end.
        output: output.length > SHOWN_CHARACTERS ? `...${output.slice(-SHOWN_CHARACTERS)}` : output,
        gold: clip(asText(row.gold), SHOWN_CHARACTERS),
        score,
        reasons: reasons.map((reason) => `\n${clip(reason, SHOWN_CHARACTERS)}`).join(''),
      }),
    );
  }
  return parts.join('\n\n');
}

/** A prompt, or its template, as its examples and the rest. */
export function partedAtDemos(text: string, texts: OptimizeTexts): [demos: string, rest: string] {
  const mark = texts.get('afterDemos')();
  const end = text.includes(mark) ? text.lastIndexOf(mark) + mark.length : 0;
  return [text.slice(0, end), text.slice(end)];
}

/** The start of a template that shows an agent's own calls in trials that went well, or nothing if there were none. */
export function demosOf(
  observations: Observation[],
  agent: string,
  count: number,
  texts: OptimizeTexts,
): string | undefined {
  const solved = new Map(observations.filter(({ score }) => isRight(score)).map((each) => [each.row, each.run]));
  const demos = [...solved.values()].flatMap((run) => {
    const call = firstCallOf(agent, run);
    return call ? texts.get('demo')({ prompt: partedAtDemos(call.prompt, texts)[1], reply: call.reply }) : [];
  });
  // A row's or a model's text must not be read as a tag.
  const literal = demos
    .slice(0, count)
    .join('\n\n')
    .replace(/\{(?=[{%])/g, "{{ '{' }}");
  return demos.length > 0 ? literal + texts.get('afterDemos')() : undefined;
}

function firstCallOf(agent: string, { source }: RunRecord): { prompt: string; reply: string } | undefined {
  const messages = new Map<Json | undefined, string>();
  let call: { prompt: string; reply: string } | undefined;
  let hasFiles = false;
  readEvents(source, (event) => {
    if (event.type === 'message') messages.set(event.id, event.content);
    // An example is text, and without its image would teach the model to guess.
    if (event.type === 'message' && event.parts) hasFiles = true;
    if (event.type !== 'outcome' || event.kind !== 'model' || Key.parse(event.key).agent !== agent) return;
    const reply = event.value as Reply;
    if (flawsOf(reply).length === 0) call ??= { prompt: messages.get(event.request.message) ?? '', reply: reply.text };
  });
  return hasFiles ? undefined : call;
}
