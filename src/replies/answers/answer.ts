import { asText, type Json } from '../../base/json.js';
import { choiceKind, choicesKind } from './choice.js';
import { DECLINES } from './conclusion.js';
import { findAnswerText, isUnclosedObject, restoreLatex } from './fields.js';
import { type Clues, ENDING_CHARACTERS, type Kind, MAX_DISPUTED, type Sighting, UNCLEAR } from './kind.js';
import { mathKind } from './math.js';
import { numberKind } from './number.js';
import { type AnswerPlace, dropNextQuestions, findPlaceBeforeRecap, findPlaces } from './places.js';
import { splitSentences } from './prose.js';
import { textKind } from './text.js';
import { yesNoKind } from './yes-no.js';

export const KINDS = {
  number: numberKind,
  choice: choiceKind,
  choices: choicesKind,
  'yes-no': yesNoKind,
  math: mathKind,
  text: textKind,
};
export type KindName = keyof typeof KINDS;

/** An answer in its bare spelling. It is inferred if the reply does not say that this is its answer. */
type Answer = { text: string; isInferred: boolean };

/** What else a reply could mean: the other answers that stand near, and other values of the same spelling. */
type Alternatives = { unmarked: string[]; spelling: string[] };

export interface Reading {
  /** Absent if the output is unparsed. */
  answer?: Answer;
  /** What the reply's other markers give, where that is spelled another way. */
  disputed: string[];
  /** The words in which another answer could have been meant. */
  near: string;
  /** It offers alternatives, says that it cannot tell, or was cut off. So it may have no answer to find. */
  isWithheld?: boolean;
  listAlternatives(): Alternatives;
}

/** An output, and what else is known of it. The gold is not, so it cannot sway the reading. */
export interface AnswerSource {
  output: Json;
  /** The run's input, whose numbers a reply may only be repeating. */
  input: Json;
  isCutOff: boolean;
  /** What `(extract …)` found. Null if it found nothing, and absent if there is no pattern. */
  extracted?: string | null;
  /** Only a bare answer counts. */
  isStrict?: boolean;
}

/** Another answer is looked for in this much of a reply's end. */
const NEAR_CHARACTERS = 200;
const RETRACTS = /(?<=[.!\n]\W{0,4})(?:Wait|Actually|Correction|On reflection|Sorry)\b/g;

type Found = Partial<Pick<Reading, 'answer' | 'disputed' | 'near' | 'isWithheld'>>;

export function readAnswer(name: KindName, source: AnswerSource): Reading {
  const kind: Kind = KINDS[name];
  const reply = prepare(source);
  const clues = { given: joinTexts(source.input), ending: reply.slice(-ENDING_CHARACTERS) };
  const isCutOff = source.isCutOff || isUnclosedObject(reply);

  const found: Found =
    source.isStrict || source.extracted === null
      ? { answer: state(kind.bare(reply, clues)), near: source.isStrict ? '' : undefined }
      : (readMarked(kind, reply, clues, isCutOff) ??
        readWhole(kind, reply, clues, source.extracted !== undefined) ??
        (isCutOff ? {} : infer(kind, reply, clues)));
  const { answer, disputed = [], near = readEnd(reply) } = found;
  return {
    answer,
    disputed,
    near,
    isWithheld: !answer && (found.isWithheld || isCutOff || DECLINES.test(near)),
    listAlternatives: () => ({ unmarked: kind.list(near, clues), spelling: kind.respell?.(near) ?? [] }),
  };
}

/** The reply's own words, with the LaTeX that JSON has damaged, and the opening tag that stood in the prompt. */
export function prepare({ output, extracted }: AnswerSource): string {
  const reply = dropNextQuestions(restoreLatex(extracted ?? findAnswerText(output)));
  const lacksOpening = reply.includes('</answer>') && !reply.includes('<answer>') && !reply.trim().includes('\n');
  return lacksOpening ? `<answer>${reply}` : reply;
}

/** The last place that holds an answer decides. */
function readMarked(kind: Kind, reply: string, clues: Clues, isCutOff: boolean): Found | undefined {
  const readPlace = ({ text, mayBeHeading }: AnswerPlace): Sighting => {
    // A sentence that the cut ran through might have gone on to say anything.
    const isUnfinished = isCutOff && splitSentences(text).length === 1 && reply.trimEnd().endsWith(text.slice(-20));
    return mayBeHeading || isUnfinished ? kind.bare(text, clues) : kind.marked(text, clues);
  };
  const all = findPlaces(reply);
  const own = findPlaceBeforeRecap(reply, all);
  const places = own ? [own, ...all.filter((place) => place !== own)] : all;
  const sightings = places.map(readPlace);
  const at = sightings.findIndex((sighting) => sighting !== undefined);
  const place = places[at];
  const text = sightings[at];
  if (!place || text === undefined) return undefined;

  const firm = all.flatMap((each) => readFirmly(kind, each, clues) ?? []);
  // A reply that ends with the answer that it began with has settled on that.
  const isSettled = firm.length > 2 && firm[0] === text && firm.at(-1) === text;
  const others = [...readRetraction(kind, reply.slice(place.at), clues), ...(isSettled ? [] : firm)];
  const disputed = [...new Set(others)].filter((other) => other !== text).slice(0, MAX_DISPUTED);
  // A later marker with nothing after it may be small talk, or may take the answer back.
  if (at > 0 && isCutOff) return { disputed };
  const near = splitSentences(place.text)[0];
  if (typeof text !== 'string') return { disputed, near, isWithheld: true };
  const isInferred = at > 0 || place.mayBeHeading === true;
  return { answer: { text, isInferred }, disputed, near: isInferred ? undefined : near };
}

/** What a reply gives after words that take its marked answer back. */
function readRetraction(kind: Kind, rest: string, clues: Clues): string[] {
  const ending = rest.slice(-ENDING_CHARACTERS);
  const cue = [...ending.matchAll(RETRACTS)].at(-1);
  if (!cue) return [];
  const after = ending.slice(cue.index + cue[0].length);
  const answer = kind.inferred(after, { ...clues, ending: after }) ?? kind.list(after, clues)[0];
  return typeof answer === 'string' ? [answer] : [];
}

/** Only an answer that stands by itself can dispute another. */
function readFirmly(kind: Kind, { text, isTentative, mayBeHeading }: AnswerPlace, clues: Clues): string | undefined {
  const [sentence = ''] = splitSentences(text);
  const isCommentary =
    /^(?:correct|right|wrong|incorrect|as|in|not|an?|the|integer|positive)\b|[<>]\w+>|\\boxed|\\phantom|",$/i.test(
      sentence,
    );
  if (isTentative || mayBeHeading || isCommentary || kind.bare(sentence, clues) === undefined) return undefined;
  const answer = kind.marked(text, clues);
  return typeof answer === 'string' ? answer : undefined;
}

/** What a pattern has picked out is as good as marked. */
function readWhole(kind: Kind, reply: string, clues: Clues, isExtracted: boolean): Found | undefined {
  const whole = kind.bare(reply, clues) ?? (isExtracted ? kind.marked(reply, clues) : undefined);
  return whole === undefined ? undefined : { answer: state(whole), near: reply.slice(-ENDING_CHARACTERS) };
}

function infer(kind: Kind, reply: string, clues: Clues): Found {
  const text = kind.inferred(reply, clues);
  return typeof text === 'string' ? { answer: { text, isInferred: true } } : { isWithheld: text === UNCLEAR };
}

function state(text: Sighting): Answer | undefined {
  return typeof text === 'string' ? { text, isInferred: false } : undefined;
}

/** It starts at a marker there, or else with a whole word, so that the end of a number is not taken for a number. */
function readEnd(reply: string): string {
  const text = reply.trimEnd();
  const [marked] = findPlaces(text.slice(-NEAR_CHARACTERS));
  if (marked?.text) return text.slice(-NEAR_CHARACTERS).slice(marked.at);
  return text.length > NEAR_CHARACTERS ? text.slice(-NEAR_CHARACTERS).replace(/^[!-~]*/, '') : text;
}

function joinTexts(input: Json): string {
  if (typeof input !== 'object' || input === null) return asText(input);
  return Object.values(input).map(joinTexts).join('\n');
}
