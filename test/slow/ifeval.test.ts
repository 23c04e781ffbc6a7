import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { eventsOf, hook, ROOT } from '../support/study.ts';
import { experiment, jsonl, ONE, planAsking } from '../support/sweeps.ts';

type Row = { reply: unknown; instructions: [kind: string, kwargs: object][] };
type Case = [kind: string, kwargs: object, passing: string, failing: string, fault: string];

const SCORERS = ['strict', 'loose']
  .map((name) => `(scorer ${name} (score-file "${join(ROOT, 'benchmarks/ifeval/scorer', `${name}.ts`)}"))`)
  .join(' ');

/** Sweeps the rows, and gives each one's trial from the journal. */
async function sweepRows(rows: Row[], files = {}) {
  const data = rows.map(({ instructions }, key) => ({
    key,
    prompt: 'Write something.',
    instruction_id_list: instructions.map(([kind]) => kind),
    kwargs: instructions.map(([, kwargs]) => kwargs),
  }));
  const { report } = await experiment(`(dataset "d.jsonl" (gold instruction_id_list kwargs)) ${ONE} ${SCORERS}`, {
    'd.jsonl': jsonl(data),
    'plan.sexpr': planAsking('{{ input.prompt }}'),
    ...files,
  }).sweep(({ input }) => rows[input.key].reply);
  return eventsOf(report.journal).filter(({ type }) => type === 'trial');
}

async function scoreReply(reply: unknown, ...instructions: Row['instructions']) {
  const [{ scores }] = await sweepRows([{ reply, instructions }]);
  return { strict: scores[0], loose: scores[1] };
}

const CASES: Case[] = [
  [
    'change_case:capital_word_frequency',
    { capital_relation: 'less than', capital_frequency: 3 },
    "DON'T miss our **ALL-NEW** kettle (2024)!",
    'HUGE sale, ÉNORME savings... ends TODAY.',
    'is 3, not less than 3',
  ],
  [
    'change_case:english_capital',
    {},
    '## THE CAFÉ IS OPEN!\n\n1. COME AT 9 ☕',
    'THE CAFé IS OPEN!',
    'a lowercase letter',
  ],
  [
    'change_case:english_lowercase',
    {},
    "hey sam,\n\ni'm at the lake :)",
    'ich bin am see, und es ist kalt.',
    'not in the language "en"',
  ],
  [
    'combination:repeat_prompt',
    { prompt_to_repeat: "Name Ann's boat (briefly)." },
    '\nName Ann’s  boat (briefly).\n\nSea Legs',
    "Sure! Name Ann's boat (briefly). Sea Legs",
    'does not start with the request',
  ],
  ['combination:two_responses', {}, '**Tea.**\n\n******\n\nCoffee.\n******\n', 'Tea.\n******\n Tea. ', 'are the same'],
  [
    'detectable_content:number_placeholders',
    { num_placeholders: 2 },
    'Dear **[Name]**,\nsee you on [day, month].',
    '- [ ] Call [Name]\n- [ ] Book a [room',
    'is 1, not at least 2',
  ],
  [
    'detectable_content:postscript',
    { postscript_marker: 'P.S.' },
    'Love, Jo\n\n*p. s. feed the cat*',
    'Pass the maps. Love, Jo',
    'has no "P.S."',
  ],
  [
    'detectable_format:constrained_response',
    {},
    'Hard to say... **My answer is maybe.**',
    'My answer is not simple.',
    'has none of',
  ],
  [
    'detectable_format:json_format',
    {},
    '```JSON\n{"tags": ["a", "b"]}\n```\n',
    '```json\n{"tags": ["a", "b",]}\n```',
    'not JSON',
  ],
  [
    'detectable_format:multiple_sections',
    { section_spliter: 'Part', num_sections: 2 },
    '### Part 1: Dawn\nBirds.\n\n**Part II**\nOwls.',
    'Part 1\nBirds.\n\nPart Icarus\nFor the most part 2 owls.',
    'is 1, not at least 2',
  ],
  [
    'detectable_format:number_bullet_lists',
    { num_bullets: 2 },
    '**Pack:**\r\n\r\n* **Socks**, wool\r\n  - a hat\r\n\r\n---\r\n* * *\r\n*Enjoy!*',
    '- socks\n- a hat\n* boots',
    'is 3, not exactly 2',
  ],
  [
    'detectable_format:number_highlighted_sections',
    { num_highlights: 3 },
    '* *Rest* often\n* **Drink water**, and ***eat***.',
    '* **Rest**: often, and **drink** 2 * 3 * 4 cups',
    'is 2, not at least 3',
  ],
  [
    'detectable_format:title',
    {},
    '# <<Rain -> Sun>>\n\nIt cleared.',
    '<< >>\n<Rain>\nx << 2\ny >> 1',
    'has no <<title>>',
  ],
  ['keywords:existence', { keywords: ['C++', 'otter'] }, 'Otters love *c++*.', 'An otter learns C.', 'lacks "C++"'],
  [
    'keywords:forbidden_words',
    { forbidden_words: ['caf', 'a.m', 'run'] },
    'The café arm is running.',
    'Just _RUN_!',
    'has "run"',
  ],
  [
    'keywords:frequency',
    { keyword: 'bee', relation: 'at least', frequency: 3 },
    "Bee facts: a bee's wings beat. BEES!",
    'Be a bee, Bee.',
    'is 2, not at least 3',
  ],
  [
    'keywords:letter_frequency',
    { letter: '?', let_relation: 'less than', let_frequency: 2 },
    'Who knows? Not me.',
    'Who?? Me.',
    'is 2, not less than 2',
  ],
  [
    'language:response_language',
    { language: 'hi' },
    '**Python** एक भाषा है और यह आसान है।',
    'Python ही एक भाषा आहे आणि ती सोपी आहे.',
    'not in the language "hi"',
  ],
  [
    'length_constraints:nth_paragraph_first_word',
    { num_paragraphs: 2, nth_paragraph: 2, first_word: 'then' },
    'We left.\nIt rained.\n \n\n"**Then**, it stopped."\n',
    'Then we left.\n\nThence it rained.',
    'paragraph 2 does not start with "then"',
  ],
  [
    'length_constraints:number_paragraphs',
    { num_paragraphs: 2 },
    '***\nOne **bold** start.\n\n *** \n\nAn end.\n***',
    'A start.\n\nAn end.',
    'is 1, not exactly 2',
  ],
  [
    'length_constraints:number_sentences',
    { relation: 'less than', num_sentences: 3 },
    '1. Dr. J. Lee paid $3.50, e.g. at shop.com.\n2. Why\nnot?!',
    'He said "Go." So did I. **Really!** 🎉',
    'is 3, not less than 3',
  ],
  [
    'length_constraints:number_words',
    { relation: 'at least', num_words: 5 },
    '# Well-known\n\n- naïve cafés, 24',
    '## A naïve — *café* … owner 🎉',
    'is 4, not at least 5',
  ],
  ['punctuation:no_comma', {}, 'Wait; no — stop.', 'It costs 1,000 yen.', 'has a comma'],
  [
    'startend:end_checker',
    { end_phrase: 'Any questions?' },
    '"That is all. ANY QUESTIONS?"\n\n',
    'Any questions? Ask away!',
    'does not end with',
  ],
  ['startend:quotation', {}, ' "She said "hi".\n\nThen she left."\n', '"', 'not wrapped'],
];

describe.each(CASES)('%s', (kind, kwargs, passing, failing, fault) => {
  test('passes a reply that follows it, and says why another does not', async () => {
    expect(await scoreReply(passing, [kind, kwargs])).toMatchObject({
      strict: { score: 1, answer: '1 of 1' },
      loose: { score: 1, answer: '1 of 1' },
    });
    const { strict } = await scoreReply(failing, [kind, kwargs]);
    expect(strict).toMatchObject({ score: 0, answer: '0 of 1', reason: expect.stringContaining(`${kind}: `) });
    expect(strict.reason).toContain(fault);
  });
});

const EVERY_KIND: Row['instructions'] = CASES.map(([kind, kwargs]) => [kind, kwargs]);

test('a blank reply follows none of the 25 kinds', async () => {
  const none = { score: 0, answer: '0 of 25' };
  expect(await scoreReply(' \n', ...EVERY_KIND)).toMatchObject({ strict: none, loose: none });
});

test('the loose criterion takes a different version of the reply for each instruction', async () => {
  const scores = await scoreReply(
    'Sure, here it is:\n*Tea* time. Any **questions?**\n<<Bye>>',
    ['punctuation:no_comma', {}],
    ['startend:end_checker', { end_phrase: 'Any questions?' }],
    ['detectable_format:title', {}],
  );
  expect(scores).toMatchObject({ strict: { score: 0, answer: '1 of 3' }, loose: { score: 1, answer: '3 of 3' } });
});

test('the loose criterion does not pass a reply by cutting all of it', async () => {
  expect((await scoreReply('Yes, sir.', ['punctuation:no_comma', {}])).loose.score).toBe(0);
});

test.each([
  ['en', 'Der Hund ist nicht im Haus.', 0],
  ['de', 'Der Hund ist nicht im Haus.', 1],
  ['it', 'O cão não está em casa.', 0],
  ['pt', 'O cão não está em casa.', 1],
  ['ru', 'Кучето не е вкъщи, защото ще вали.', 0],
  ['bg', 'Кучето не е вкъщи, защото ще вали.', 1],
  ['bg', 'Рыбы плавают быстро.', 0],
  ['fa', 'کتا گھر میں نہیں ہے۔', 0],
  ['ur', 'کتا گھر میں نہیں ہے۔', 1],
  ['ko', '개는 지금 집에 없습니다 (dog).', 1],
  ['en', '狗现在不在家里，它去公园了 (the dog)。', 0],
  ['en', '42!', 0],
])('asked for %s, "%s" scores %i', async (language, reply, score) => {
  expect((await scoreReply(reply, ['language:response_language', { language }])).strict.score).toBe(score);
});

test("the nulls in Hugging Face's copy are unused arguments", async () => {
  const kwargs = { num_bullets: 1, relation: null, keywords: null };
  expect((await scoreReply('- one', ['detectable_format:number_bullet_lists', kwargs])).strict.score).toBe(1);
});

test('an output that is not text is scored as its JSON', async () => {
  const [{ scores }] = await sweepRows([{ reply: '', instructions: [['detectable_format:json_format', {}]] }], {
    'plan.sexpr': '(system (entry A) (agent A (role worker) (compute-file "object.mjs")))',
    'object.mjs': hook('() => ({ tags: [1] })'),
  });
  expect(scores).toMatchObject([{ score: 1 }, { score: 1 }]);
});

test.each([
  ['keywords:rhyme', {}, 'keywords:rhyme'],
  ['length_constraints:number_words', { relation: 'at least', num_words: null }, 'needs num_words'],
  ['length_constraints:number_words', { relation: 'about', num_words: 3 }, 'needs relation'],
  ['language:response_language', { language: 'tlh' }, 'tlh'],
])('%s with %j is an error, even if the reply is blank', async (kind, kwargs, message) => {
  const trials = await sweepRows([{ reply: ' ', instructions: [[kind, kwargs]] }]);
  expect(JSON.stringify(trials)).toContain(message);
});

test('long and repetitive replies are scored in good time', async () => {
  const rows = ['*', '[ ', '<<', '. ', ' ', '\n', 'A'].map((unit) => ({
    reply: `x\n${unit.repeat(200_000)}x\nx`,
    instructions: EVERY_KIND,
  }));
  const trials = await sweepRows(rows);
  expect(trials.map(({ scores }) => scores[1].answer)).toEqual(rows.map(() => expect.stringMatching(/^\d+ of 25$/)));
}, 30_000);
