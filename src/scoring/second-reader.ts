import { isObject, type Json } from '../base/json.js';
import { escapePattern, oneLine } from '../base/text.js';
import type { Effects } from '../effects/effects.js';
import type { Definition } from '../kit/definition.js';
import type { JsonCall } from '../kit/json/json-call.js';
import { objectSchema, STRING } from '../kit/json/json-schema.js';
import { withPrompt } from '../kit/prompt.js';
import { choiceLines, withChoiceLines } from '../kit/templates/choice-lines.js';
import { findQuestion } from '../kit/templates/question.js';
import type { Text } from '../kit/texts.js';
import type { AnswerSource, Reading } from '../replies/answers/answer.js';
import { findAnswerText } from '../replies/answers/fields.js';
import type { Field } from '../syntax/fields.js';
import type { Grader } from './grader.js';
import { DEFAULT_REPAIRS } from './judges.js';
import type { Rule } from './match-rules.js';
import type { Marks } from './method.js';

/** The reader sees this much of the start and of the end of a long question or reply. */
const SHOWN = { start: 1000, end: 5000 };
const QUOTE_CHARACTERS = 200;
const NO_ANSWER = /^[\s".]*(?:none|null|n\/a|no answer)?[\s".]*$/i;

/** `(reader MODEL)`: a model that quotes the answer where the rules are not sure of it. It never sees the gold. */
export class SecondReader {
  readonly calls: number;
  private readonly call: JsonCall<{ final_answer: string }>;
  private readonly request: Text;
  private readonly choiceLine: Text;

  constructor(
    field: Field,
    definition: Definition,
    private readonly rule: Rule,
  ) {
    const schema = objectSchema({ final_answer: STRING });
    this.call = definition.jsonCall(schema, definition.model(field), {}, DEFAULT_REPAIRS);
    this.calls = this.call.calls;
    this.request = definition.scope.texts.get('quoteAnswer');
    this.choiceLine = definition.scope.texts.get('choiceLine');
  }

  /** `byRules` is what stands if the model is not asked, or gives nothing that can be used. */
  async grade(source: AnswerSource, reading: Reading, grader: Grader, effects: () => Effects): Promise<Marks> {
    const byRules = await grader.grade(reading);
    const reply = findAnswerText(source.output);
    const isSure = byRules.counted === undefined && !(await grader.isDisputed(reading));
    if (isSure || reply.trim() === '') return byRules;

    const question = showQuestion(withChoiceLines(source.input, this.choiceLine));
    const prompt = this.request({ question: shorten(question), reply: shorten(reply) });
    const { value, problem } = await this.call.attempt(effects().step('reader'), withPrompt(null, prompt));
    const keep = (why: string): Marks => ({
      ...byRules,
      reason: `${why}, so the rules' reading stands.`,
      isUnread: true,
    });
    if (!value) return keep(`The reader's reply cannot be used (${problem})`);

    const quote = value.final_answer.trim();
    const shown = `"${oneLine(quote, QUOTE_CHARACTERS)}"`;
    if (NO_ANSWER.test(quote))
      return settle(byRules, { score: 0, counted: 'unparsed', reason: 'The reader found no answer.' });
    if (!standsIn(quote, reply)) return keep(`The reader gave ${shown}, which is not in the output`);
    const quoted = this.rule.read({ output: quote, input: source.input, isCutOff: false });
    if (!quoted.answer || (quoted.answer.isInferred && new Set(quoted.listAlternatives().unmarked).size > 1))
      return keep(`The reader quoted ${shown}, which is not one clear answer`);
    const marks = await grader.grade(quoted);
    // No reader can make a hedge sure.
    return settle(reading.isWithheld ? { score: 0 } : byRules, {
      ...marks,
      counted: marks.counted ?? 'inferred',
      reason: `The reader quoted ${shown}.`,
    });
  }
}

/** The reader decides between readings. But it may err too, so to overrule a marked or an undoubted one raises a doubt. */
function settle(byRules: Marks, byReader: Marks): Marks {
  const { score, answer = '', doubt, counted } = byRules;
  const isFirm = !doubt || counted === undefined;
  if (score !== byReader.score && isFirm) return { ...byReader, doubt: { cause: 'readers', answer, score } };
  const isAboutValue = doubt && answer === byReader.answer && ['rounding', 'spelling'].includes(doubt.cause);
  return isAboutValue ? { ...byReader, doubt } : byReader;
}

/** Apart from spaces, emphasis and the commas of thousands. It must not be a piece of a longer number or word, like the 5 of -5 or of 3.5. */
function standsIn(quote: string, reply: string): boolean {
  const flatten = (text: string): string =>
    text
      .replace(/\*\*|[`$]|\\(?=[$%])|\\[()[\]]|(?<=\d),(?=\d{3}(?!\d))/g, '')
      .replace(/\s+/g, ' ')
      .trim()
      .toLowerCase();
  const words = flatten(quote).replace(/\.$/, '');
  if (words === '' || words.length > SHOWN.end) return false;
  const start = /^[\d.]/.test(words)
    ? String.raw`(?<!\d[.,/]?|[a-z^]|(?<![\d)] |[\w)])[-−])`
    : /^[a-z]/.test(words)
      ? '(?<![a-z])'
      : '';
  const end = /\d$/.test(words) ? String.raw`(?![.,/]?\d|\^)` : /[a-z]$/.test(words) ? '(?![a-z])' : '';
  return new RegExp(start + escapePattern(words) + end).test(flatten(reply));
}

/** Other columns may hold the solution, so only the question and its choices are shown. */
function showQuestion(input: Json): string {
  const question = findQuestion(input) ?? '(not shown)';
  const choices = isObject(input) && choiceLines(input.choices);
  return choices ? `${question}\n${choices}` : question;
}

function shorten(text: string): string {
  return text.length > SHOWN.start + SHOWN.end ? `${text.slice(0, SHOWN.start)}\n[…]\n${text.slice(-SHOWN.end)}` : text;
}
