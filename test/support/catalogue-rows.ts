// Rows of our own, in the layout of each benchmark's files.

import { gzipSync } from 'node:zlib';
import { stringify } from 'csv-stringify/sync';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { jsonl } from './sweeps.ts';

/** What stands in the golds and worked solutions below, and nowhere else. */
export const SECRET = /SECRET|4,?731/;

const writeCsv = (rows) => stringify(rows, { header: true });

const TEXT = { type: 'BYTE_ARRAY', converted_type: 'UTF8', repetition_type: 'OPTIONAL' };
const makeGroup = (name, children, more) => ({ name, repetition_type: 'OPTIONAL', num_children: children, ...more });

/** A column's part of a Parquet schema, as Hugging Face writes it. */
function describeColumn(name, sample) {
  if (/^image_\d/.test(name))
    return [
      makeGroup(name, 2),
      { name: 'bytes', type: 'BYTE_ARRAY', repetition_type: 'OPTIONAL' },
      { name: 'path', ...TEXT },
    ];
  if (Array.isArray(sample))
    return [
      makeGroup(name, 1, { converted_type: 'LIST' }),
      makeGroup('list', 1, { repetition_type: 'REPEATED' }),
      { name: 'element', ...TEXT },
    ];
  return [typeof sample === 'number' ? { name, type: 'INT64', repetition_type: 'OPTIONAL' } : { name, ...TEXT }];
}

export function writeParquet(rows, features = {}) {
  const names = Object.keys(rows[0]);
  const readCell = (cell) => (typeof cell === 'number' ? BigInt(cell) : cell);
  return Buffer.from(
    parquetWriteBuffer({
      columnData: names.map((name) => ({ name, data: rows.map((row) => readCell(row[name])) })),
      schema: [
        { name: 'root', num_children: names.length },
        ...names.flatMap((name) => describeColumn(name, rows[0][name])),
      ],
      kvMetadata: [{ key: 'huggingface', value: JSON.stringify({ info: { features } }) }],
    }),
  );
}

/** One pixel. */
const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
  'base64',
);

const makeMmmuRow = (number, question, options, answer, images) => ({
  id: `validation_Art_Theory_${number}`,
  question,
  options,
  explanation: 'SECRET',
  ...Object.fromEntries(
    [1, 2, 3, 4, 5, 6, 7].map((at) => [
      `image_${at}`,
      at <= images ? { bytes: PNG, path: `${number}_${at}.png` } : null,
    ]),
  ),
  img_type: "['Paintings']",
  answer,
  topic_difficulty: 'Easy',
  question_type: options === '[]' ? 'open' : 'multiple-choice',
  subfield: 'Colour',
});

export const makeGpqaRow = (id, question, [right, ...wrong]) => ({
  'Pre-Revision Question': question,
  'Pre-Revision Correct Answer': 'SECRET',
  Question: question,
  'Correct Answer': `${right}\n`,
  ...Object.fromEntries(wrong.map((text, at) => [`Incorrect Answer ${at + 1}`, text])),
  Explanation: 'SECRET, with "quotes"\nand a second line',
  Subdomain: 'Chemistry (general)',
  'Record ID': id,
  'High-level domain': 'Chemistry',
  Feedback_EV_1: 'SECRET',
});

/**
 * `replies` has a cue from each prompt, a right reply and a wrong one. `columns` are those that a plan may see, and
 * `groups` has one value of each column that the report goes by.
 */
export const LAYOUTS = {
  gsm8k: {
    write: jsonl,
    rows: [
      {
        question: 'A mill has 4,700 sacks and buys 31. How many has it?',
        answer: 'SECRET <<4700+31=4731>>\n#### 4,731',
      },
      { question: 'Ida has 3 bags of 4 plums. How many plums has she?', answer: 'SECRET 3 * 4 = 12\n#### 12' },
    ],
    replies: [
      ['mill', 'Add 31.\n**Answer:** 4731', 'Answer: 4700'],
      ['Ida', 'So she has 12 plums.', '3 * 4 = 12, less one.\nAnswer: 11'],
    ],
    columns: 'question',
  },
  mgsm: {
    write: (rows) => rows.map((row) => row.join('\t')).join('\n'),
    rows: [
      ['Eine Mühle hat 4700 Säcke und kauft 31. Wie viele hat sie dann?', '4,731'],
      ['"Ida" tiene 3 bolsas de 4 ciruelas. ¿Cuántas ciruelas tiene?', '12'],
    ],
    replies: [
      ['Mühle', 'Die Mühle hat dann 4.731 Säcke.\nAntwort: 4.731', 'Antwort: 4700'],
      ['"Ida" tiene', 'Answer: 12', 'Answer: 7'],
    ],
    columns: 'file question',
    groups: { file: 'mgsm_te' },
  },
  bbh: {
    write: (examples) => JSON.stringify({ canary: 'none', examples }),
    rows: [
      { input: 'Which is a fruit?\nOptions:\n(A) a nail\n(B) a pear', target: '(B)' },
      { input: '(4700 + 31) =', target: '4731' },
    ],
    replies: [
      ['fruit', 'Not (A).\nAnswer: (B)', 'Not (B).\nAnswer: (A)'],
      ['4700', 'Answer: 4731', 'Answer: -4731'],
    ],
    columns: 'file input',
    groups: { file: 'word_sorting' },
  },
  humaneval: {
    write: (rows) => gzipSync(jsonl(rows)),
    rows: [
      {
        task_id: 'Own/0',
        prompt: 'from typing import List\n\n\ndef add_up(numbers: List[int]) -> int:\n    """Gives the sum."""\n',
        entry_point: 'add_up',
        canonical_solution: '    return sum(numbers)  # SECRET\n',
        test: '\n\ndef check(candidate):\n    assert candidate([4700, 31]) == 4731\n',
      },
      {
        task_id: 'Own/1',
        prompt: '\ndef double(n):\n    return 2 * n\n\n\ndef quadruple(n):\n    """Gives four times n."""\n',
        entry_point: 'quadruple',
        canonical_solution: '    return double(double(n))\n',
        test: 'def check(candidate):\n    assert candidate(3) == 12\n',
      },
    ],
    replies: [
      ['add_up', '```python\ndef add_up(numbers: List[int]) -> int:\n    return sum(numbers)\n```', '    return 0'],
      ['quadruple', '    return double(double(n))', '```python\ndef quadruple(n):\n    return double(n)\n```'],
    ],
    columns: 'entry_point prompt task_id',
  },
  cruxeval: {
    write: jsonl,
    rows: [
      { code: 'def f(a, b):\n    return [a + b]', input: '4700, 31', output: '[4731]', id: 'own_0' },
      { code: 'def f(text):\n    return text.upper()', input: "'secret'", output: "'SECRET'", id: 'own_1' },
    ],
    replies: [
      ['f(4700, 31)', 'It adds them.\nAnswer: [4731]', 'Answer: f(4700,31)'],
      ["f('secret')", '**Answer:** `"SECRET"`', "Answer: 'Secret'"],
    ],
    columns: 'code id input',
  },
  ifeval: {
    write: jsonl,
    rows: [
      {
        key: 4,
        prompt: 'Describe rain without a comma, and use the word "secret" in capitals.',
        instruction_id_list: ['punctuation:no_comma', 'keywords:existence'],
        kwargs: [{}, { keywords: ['SECRET'] }],
      },
      { key: 9, prompt: 'Greet me, all in double quotes.', instruction_id_list: ['startend:quotation'], kwargs: [{}] },
    ],
    replies: [
      ['rain', 'Rain is no SECRET.', 'Rain, sadly, is no SECRET.'],
      ['Greet', '"Good day."', 'Good day.'],
    ],
    columns: 'key prompt',
  },
  'math-500': {
    write: jsonl,
    rows: [
      ['What is $\\frac{1}{4} + \\frac{1}{2}$?', '\\frac{3}{4}', 'Prealgebra', 1],
      ['Simplify $\\sqrt{8}$.', '2\\sqrt{2}', 'Algebra', 2],
    ].map(([problem, answer, subject, level]) => ({
      problem,
      solution: `SECRET $\\boxed{${answer}}$`,
      answer,
      subject,
      level,
      unique_id: `test/own/${level}.json`,
    })),
    replies: [
      ['What is', 'So it is $\\boxed{0.75}$.', '\\boxed{\\frac{2}{6}}'],
      ['Simplify', '\\[ \\boxed{2 \\sqrt 2} \\]', '\\boxed{4\\sqrt{2}}'],
    ],
    columns: 'level problem subject unique_id',
    groups: { subject: 'Algebra', level: '2' },
  },
  mmlu: {
    write: (rows) => writeParquet(rows, { answer: { names: ['A', 'B', 'C', 'D'], _type: 'ClassLabel' } }),
    rows: [
      { question: 'What is 5 less 3?', subject: 'sums', choices: ['2', '3', '0', '1'], answer: 0 },
      { question: 'Which vitamin is ascorbic acid?', subject: 'food', choices: ['D', 'C', 'B', 'A'], answer: 1 },
    ],
    replies: [
      ['5 less 3', 'Answer: <<2>>', 'Answer: <<0>>'],
      ['vitamin', 'Answer: <<C>>', 'Answer: <<B>>'],
    ],
    columns: 'choices question subject',
    groups: { subject: 'food' },
  },
  'mmlu-pro': {
    write: writeParquet,
    rows: [
      [70, 'How many legs has a spider?', ['0', '1', '2', '3', '4', '5', '6', '7', '9', '8'], 'J', 9, 'biology'],
      [71, 'Which is a metal?', ['neon', 'tin', 'wood'], 'B', 1, 'chemistry'],
    ].map(([question_id, question, options, answer, answer_index, category]) => ({
      ...{ question_id, question, options, answer, answer_index },
      ...{ cot_content: 'SECRET', category, src: 'own' },
    })),
    replies: [
      ['spider', 'The answer is (<<8>>).', 'Answer: <<6>>'],
      ['metal', 'Answer: <<tin>>', 'Answer: <<neon>>'],
    ],
    columns: 'category choices question question_id src',
    groups: { category: 'biology' },
  },
  gpqa: {
    write: writeCsv,
    rows: [
      makeGpqaRow('recA', 'How many protons has helium?\n', ['2', '0', '1', '3']),
      makeGpqaRow('recB', 'Which is a noble gas?', ['argon', 'oxygen', 'chlorine', 'steam']),
    ],
    replies: [
      ['helium', 'Answer: <<2>>', 'Answer: <<0>>'],
      ['noble', 'Answer: <<argon>>', 'Answer: <<steam>>'],
    ],
    columns: 'choices domain id question',
    groups: { domain: 'Chemistry' },
  },
  mbpp: {
    write: writeParquet,
    rows: [
      [
        11,
        'Write a function that tells whether a number is odd.',
        ['assert test_odd(3)', 'assert not test_odd(4)'],
        '',
      ],
      [12, 'Write a function that opens a box.', ['assert unpack(box) == 5'], 'box = Box(5) \r\nother = Box(6)'],
    ].map(([task_id, text, test_list, test_setup_code]) => ({
      ...{ task_id, text, code: '# SECRET', test_list, test_setup_code },
      challenge_test_list: ['assert SECRET'],
    })),
    replies: [
      [
        'assert test_odd(3)\nassert not test_odd(4)',
        '```python\ndef test_odd(n):\n    return n % 2 == 1\n```',
        '```python\ndef test_odd(n):\n    return True\n```',
      ],
      [
        'box = Box(5)',
        'class Box:\n    def __init__(self, item):\n        self.item = item\n\ndef unpack(box):\n    return box.item',
        'def unpack(box):\n    return 5',
      ],
    ],
    columns: 'task_id test_list test_setup_code text',
  },
  simpleqa: {
    write: writeCsv,
    rows: [
      ['Geography', 'What is the capital of Portugal?', 'Lisbon'],
      ['Science and technology', 'Which planet is nearest to the Sun?', 'Mercury'],
    ].map(([topic, problem, answer]) => ({
      metadata: `{'topic': '${topic}', 'answer_type': 'Place', 'urls': ['https://example.org/SECRET']}`,
      problem,
      answer,
    })),
    replies: [
      ['Portugal', 'It is Lisbon.', 'It is Porto.'],
      ['planet', 'Mercury', 'I do not know.'],
    ],
    columns: 'problem topic',
    groups: { topic: 'Science and technology' },
  },
  mmmu: {
    write: (rows) =>
      writeParquet(rows, Object.fromEntries([1, 2, 3, 4, 5, 6, 7].map((at) => [`image_${at}`, { _type: 'Image' }]))),
    rows: [
      makeMmmuRow(1, 'What colour is <image 1>?', `['red', "the painter's green", '$\\\\alpha$']`, 'B', 1),
      makeMmmuRow(2, 'Which is darker?', "['<image 1>', '<image 2>']", 'A', 2),
      makeMmmuRow(3, 'Name the painter of <image 1>.', '[]', 'SECRET', 1),
    ],
    replies: [
      ['colour', "Answer: <<the painter's green>>", 'Answer: <<$\\alpha$>>'],
      ['darker', 'Answer: A', 'Answer: B'],
    ],
    columns: `choices file id image_1 image_2 image_3 image_4 image_5 image_6 image_7 img_type question question_type subfield subject topic_difficulty`,
    groups: { subject: 'Art Theory' },
  },
};
