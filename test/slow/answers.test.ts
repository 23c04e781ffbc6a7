import seedrandom from 'seedrandom';
import { Experiment, SimAgent } from 'sim-agent';
import { describe, expect, test } from 'vitest';
import { replyCases, scoreReplies } from '../support/scoring.ts';
import { hook, readyPlan, runPlan, study } from '../support/study.ts';
import { experiment, jsonl, ONE } from '../support/sweeps.ts';

describe('a scorer', () => {
  const cases = replyCases('answers');

  test.each([...new Set(cases.map(({ kind }) => kind))])(
    'reads each case of the kind %s, and replays',
    async (kind) => {
      const rows = cases.filter((each) => each.kind === kind);
      const { marks, report } = await scoreReplies(rows, `(scorer s (match ${kind}))`);
      expect(marks.map(({ score, counted }, at) => [rows[at].reply, score, counted])).toEqual(
        rows.map(({ reply, score, counted }) => [reply, score, counted]),
      );
      expect((await Experiment.replay(report.journal)).digest).toBe(report.digest);
    },
  );

  test('reads at least 96% of the real replies that state an answer, and infers none from one that was cut off', async () => {
    const rows = replyCases('real-replies');
    const { marks } = await scoreReplies(rows, '(scorer s (match number))');
    const read = rows.map((row, at) => ({ ...row, ...marks[at] }));
    const stating = read.filter(({ stated }) => stated !== null);
    expect(stating.filter(({ stated, answer }) => Number(answer) === Number(stated)).length).toBeGreaterThanOrEqual(
      0.96 * stating.length,
    );
    expect(read.filter(({ truncated }) => truncated).map(({ counted }) => counted)).toEqual(['unparsed', 'unparsed']);
  });

  test.each([
    ['number', (pick) => pick(['7', '42', '1,250', '3.5', '-8', '100'])],
    ['choice', (pick) => pick([...'ABCDE'])],
    ['yes-no', (pick) => pick(['yes', 'no'])],
    ['math', (pick) => pick(['\\frac{1}{2}', '2\\sqrt{3}', 'x^2+1', '17', '(1, 2)'])],
    ['text', (pick) => pick(['Lisbon', 'Porto', 'New York'])],
    ['choices', (pick) => pick(['A', 'AC', 'A, B', 'B and D', 'ABC'])],
    ['mentions', (pick) => pick(['Rome', 'Romeo', 'New York', '3.5', '5', '-5'])],
    ['json', (pick) => pick(['[1, 2]', '[2, 1]', '{"a": 1}', '{"a": "1"}', '{"a": 1, "b": [1, 2]}', '1'])],
    ['number (within 1%)', (pick) => pick(['100', '102', '-100', '1.02', '10,000'])],
    ['number (within 0.01)', (pick) => pick(['0', '0.02', '-0.02', '2'])],
    ['number (rounded true)', (pick) => pick(['2.50', '2.56', '2.44', '25', '-2.50'])],
    [
      'math (form simplest)',
      (pick) => pick(['\\frac{2}{3}', '2\\sqrt{2}', 'x^2+x', '6']),
      ['4/6', '\\sqrt{8}', 'x(x+1)', '2+4'],
    ],
    ['math (up-to constant)', (pick) => pick(['x^2 + C', 'x^2 + x + C', '-x^2 + C', '\\ln(x) + C', '\\sin(x)'])],
  ])(
    'never passes a wrong %s in any dress, and never fails a right one uncounted',
    async (kind, draw, unsimplified = []) => {
      const random = seedrandom(kind);
      const pick = (items) => items[Math.floor(random() * items.length)];
      const rows = Array.from({ length: 300 }, () => {
        const [gold, answer] = [
          draw(pick),
          unsimplified.length > 0 && random() < 0.3 ? pick(unsimplified) : draw(pick),
        ];
        const dressed = pick([
          '_',
          '**_**',
          '*_*',
          '`_`',
          ...(/text|json/.test(kind) ? [] : ['$_$', '\\(_\\)']),
          '\\boxed{_}',
        ]);
        const marker = pick([
          'Answer: ',
          '**Answer:** ',
          '**Answer**: ',
          'So the answer is ',
          'FINAL ANSWER:\n',
          '## Final Answer\n\n',
          '#### ',
          'Antwort: ',
          '答案是 ',
        ]);
        const lead = pick([
          '',
          `At first I thought of ${gold}.\n`,
          `Answer: ${gold}\nWait, no.\n`,
          `<think>${gold}</think>`,
          '#### Step 1: think\r\n',
        ]);
        const end = pick(['', '.', '\r\n', '\n\nI hope that helps!', '\nThat took 3 steps.']);
        return { gold, isRight: gold === answer, reply: lead + marker + dressed.replace('_', () => answer) + end };
      });
      const { marks } = await scoreReplies(rows, `(scorer s (match ${kind}))`);
      const read = rows.map((row, at) => ({ ...row, ...marks[at] }));
      expect(read.filter(({ isRight, score, counted }) => (isRight ? score === 0 && !counted : score !== 0))).toEqual(
        [],
      );
      expect(read.filter(({ score }) => score === 1).length).toBeGreaterThan(
        0.9 * rows.filter(({ isRight }) => isRight).length,
      );
    },
  );

  test('takes a pattern first, and then only a bare answer; with strict, only ever a bare one', async () => {
    const rows = ['A: **42** eggs, I think', '42', 'Answer: 42', 'A: 42'].map((reply) => ({ reply, gold: 42 }));
    const scoresWith = async (fields) =>
      (await scoreReplies(rows, `(scorer s (match number) ${fields})`)).marks.map(({ score }) => score);
    expect(await scoresWith('(extract "A: (.*)")')).toEqual([1, 1, 0, 1]);
    expect(await scoresWith('(strict true)')).toEqual([0, 1, 0, 0]);
    expect(await scoresWith('(strict true) (extract "A: (.*)")')).toEqual([0, 1, 0, 1]);
  });

  test("passes over the input's own numbers", async () => {
    const row = { question: 'Of 48 melons, 3 are sold.', reply: 'There are 45 melons left after selling 3.', gold: 45 };
    expect((await scoreReplies([row], '(scorer s (match number))')).marks).toMatchObject([{ score: 1, answer: '45' }]);
  });

  test('counts an expression that the algebra cannot finish as unparsed', async () => {
    const rows = ['\\boxed{\\sum_{k=1}^{9999} (k!)^{k!}+(99999999!)!}', '\\boxed{4/2}'].map((reply) => ({
      reply,
      gold: '2',
    }));
    expect((await scoreReplies(rows, '(scorer s (match math))')).marks.map(({ score }) => score)).toEqual([0, 1]);
  });

  test.each([
    ['number', 'many'],
    ['choice', 'Lisbon'],
    ['yes-no', 'maybe'],
    ['math', 'It is hard to say'],
    ['choice', 'AC'],
    ['choices', 'Lisbon'],
    ['json', 'Lisbon'],
  ])('refuses a gold that is no %s', (kind, gold) =>
    expect(scoreReplies([{ gold }], `(scorer s (match ${kind}))`)).rejects.toThrow(`gold, "${gold}", is not`),
  );
});

test('the command line does algebra too, and warns that a list of numbers accepts each one', async () => {
  const { stdout, stderr } = await study({
    'rows.jsonl': '{"instruction": "Halve 1.", "input": "", "gold": ["1/2"]}\n{"input": "Sort.", "gold": [1, 2]}',
    'model.mjs': hook("({ messages }) => (messages[0].content.startsWith('Halve 1.') ? 'Answer: 0.5' : '3')"),
    'study.sexpr': `(experiment (dataset "rows.jsonl" (gold gold)) (variant a (plan ${JSON.stringify(readyPlan('single'))})) (scorer s (match math)))`,
  }).cli('sweep study.sexpr --model function:model.mjs --json');
  expect(JSON.parse(stdout).variants[0].scores.s.mean).toBe(0.5);
  expect(stderr).toContain('any one of them will score 1');
});

describe('a vote', () => {
  const voteOn = (kind, replies) =>
    runPlan(
      `(entry S) (agent S (role worker) (samples ${replies.length}) (prompt "?") (send-to V)) (agent V (role vote) (answer ${kind}))`,
      ({ sample }) => replies[sample],
    );

  test.each([
    ['number', ['1,000', '7', '**1000**', '7', '$1000.00'], '1000', 3],
    ['any', ['7', '**Answer:** 14', 'Answer: \\boxed{14}', 'Answer: 7', 'So there are 14 left.'], '14', 3],
    ['any', ['Answer: Porto', 'Answer: **Lisbon**.', 'lisbon', 'Hard to say. It depends.'], 'Lisbon', 2],
    ['any', ['Answer: Gemini 11', 'Answer: Apollo 11', 'Answer: Apollo 11'], 'Apollo 11', 2],
    ...['3x + 2', '12 Angry Men', '1990s', '1/3', 'x-1', 'Yes, because 7 is prime'].map((answer) => [
      'any',
      [`Answer: ${answer}`, `Answer: ${answer}`],
      answer,
      2,
    ]),
    ['any', ['C', 'C', 'B) 12', 'B. Paris, France', 'Answer: (B) 12'], 'B', 3],
    ['choice', ['(A)', 'The answer is b.', 'B. Lisbon'], 'B', 2],
    ['choices', ['Answer: A', 'Answer: C and A', 'AC'], 'AC', 2],
    ['yes-no', ['No', 'True', 'Answer: yes'], 'yes', 2],
    ['math', ['3', '\\boxed{\\frac{1}{2}}', 'Answer: $0.5$'], '\\frac{1}{2}', 2],
  ])('counts answers of the kind %s by value: %j', async (kind, replies, answer, votes) => {
    const { output, details, journal, digest } = await voteOn(kind, replies);
    expect([output, details.V.tally[0]]).toEqual([answer, { answer, votes }]);
    expect((await SimAgent.replay(journal)).digest).toBe(digest);
  });

  test('counts a refusal, and a reply cut off before its answer, as abstentions', async () => {
    const replies = [{ refusal: 'No.' }, { text: 'First take 3', truncated: true }, 'Answer: 5'];
    expect(await voteOn('number', replies)).toMatchObject({
      status: 'completed',
      output: '5',
      details: { V: { abstentions: 2 } },
      taints: [{ reason: 'refused' }, { reason: 'truncated' }],
    });
  });

  test.each(['self-consistency', 'debate'])('of the ready plan %s takes a Windows line end', async (name) => {
    expect((await study().run({ plan: readyPlan(name), model: () => 'Answer: 12\r\n' })).output).toBe('12');
  });
});

test.each([
  ['choice', 'The answer is A based on the passage, B is wrong', 'A'],
  ['choice', 'Answer: A according to the text.', 'A'],
  ['choice', 'Answer: I choose A despite it all, B is wrong', 'A'],
  ['choice', 'Answer: A Paris', 'A'],
  ['choice', 'Answer: A Tale of Two Cities', 'B'],
  ['choice', 'Answer: A obviously, B is wrong', null],
  ['number', 'Answer: 3/1.5', '2'],
  ['number', 'Answer: 1/2.5', '0.4'],
  ['number', 'Answer: 1/1,000', '0.001'],
  ['number', 'Answer: 1/2,5', null],
  ['number', "Answer: 1'000", '1000'],
  ['number', '{"answer": 12345678901234567891}', '12345678901234567891'],
  ['math', '<answer>5</answer>', '5'],
  ['math', 'The answer is 3x + 2, as shown.', '3x + 2'],
  ['math', 'The answer is 3x + 2 in general.', '3x + 2'],
  ['math', 'The answer is 12 apples, since 3x = 36.', '12'],
  ['text', '<answer>Paris</answer> I hope that helps.', 'Paris'],
  ['text', 'Answer: Rome. It is the capital.', 'Rome'],
  ['text', 'Answer: 1969. It was July.', '1969'],
  ['text', 'Answer: St. Louis', 'St. Louis'],
  ['text', 'Answer: John F. Kennedy', 'John F. Kennedy'],
])('as a %s, "%s" is read as %s', async (kind, reply, answer) => {
  const { lines } = await experiment(`(dataset "d.jsonl" (gold gold)) ${ONE} (scorer s (match ${kind}))`, {
    'd.jsonl': jsonl([{ question: 'Which?\n(A) Paris\n(B) A Tale of Two Cities', gold: kind === 'choice' ? 'A' : 2 }]),
  }).sweep(() => reply);
  expect(lines[0]['answer.s']).toBe(answer);
});

test('math keeps what is no unit, and reads repeating decimals and exponents', async () => {
  const cases = [
    ['3+4\\mathrm{i}', '3+4i', 1],
    ['7', '3+4\\mathrm{i}', 0],
    ['3 \\text{ million}', '3', 0],
    ['3 \\text{ million dollars}', '3000000', 1],
    ['3 \\text{ million}', '3000000', 1],
    ['4:30 \\text{ p.m.}', '4:30 \\text{ a.m.}', 0],
    ['5 \\text{ cm}', '5', 1],
    ['0.1\\overline{6}', '\\frac{1}{6}', 1],
    ['.\\overline{3}', '\\frac{1}{3}', 1],
    ['1.5e-3', '0.0015', 1],
    ['|x+2|', 'x+2', 0],
  ];
  const rows = cases.map(([answer, gold]) => ({ reply: `\\boxed{${answer}}`, gold }));
  const { marks } = await scoreReplies(rows, '(scorer s (match math))');
  expect(cases.map(([answer, gold], at) => [answer, gold, marks[at].score])).toEqual(cases);
});

test.each(['text', 'f1'])('as %s, a number keeps the marks that decide its value', async (kind) => {
  const cases = [
    ['-5', '5', 0],
    ['5', '-$5', 0],
    ['1.5', '15', 0],
    ['1,5', '15', 0],
    ['.5', '5', 0],
    ['1/2', '1.2', 0],
    ['1-2', '12', 0],
    ['<5', '>5', 0],
    ['−5.', '-5', 1],
    ['$1,000', '1000', 1],
    ['1990–1991', '1990-1991', 1],
    ['1/2/2020', '1-2-2020', 1],
    ['COVID-19', 'covid19', 1],
  ];
  const rows = cases.map(([answer, gold]) => ({ reply: `Answer: ${answer}`, gold }));
  const { marks } = await scoreReplies(rows, `(scorer s (match ${kind}))`);
  expect(cases.map(([answer, gold], at) => [answer, gold, marks[at].score])).toEqual(cases);
});

test('as text, a bare -5 is surely not 5, and a mark that may only group digits raises a doubt', async () => {
  const rows = [
    { reply: '-5', gold: '5' },
    { reply: '1.000', gold: '1000' },
  ];
  const { marks } = await scoreReplies(rows, '(scorer s (match text))');
  expect(marks.map(({ score, doubt }) => [score, doubt?.cause])).toEqual([
    [0, undefined],
    [0, 'spelling'],
  ]);
});

test.each([
  ['x+1', 'x-1'],
  ['-\\sqrt{2}', '\\sqrt{2}'],
  ['(1, 2)', '(-1, 2)'],
])('a vote of any kind tells %s from %s', async (once, twice) => {
  const plan =
    '(entry A) (agent A (role worker) (model test) (prompt "?") (samples 3) (send-to V)) (agent V (role vote) (answer any))';
  expect((await runPlan(plan, ({ sample }) => `Answer: ${sample === 0 ? once : twice}`)).output).toBe(twice);
});
