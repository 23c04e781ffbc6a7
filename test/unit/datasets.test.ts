import { readdirSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { Experiment } from 'sim-agent';
import { expect, test } from 'vitest';
import { study } from '../support/study.ts';

const ROWS = [
  { id: 'a', q: 'Café, "au\nlait" ]', answer: '1' },
  { id: 'b', q: 'Tea \\', answer: '2' },
];
const JSONL = ROWS.map((row) => `${JSON.stringify(row)}\n`).join('');
const CSV = 'id,q,answer\na,"Café, ""au\nlait"" ]",1\nb,Tea \\,2\n';
const windows = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;

function sweep(name, content, fields = '') {
  const folder = study({
    [name]: content,
    'p.sexpr': '(system (entry S) (agent S (role worker) (model "test") (prompt "{{ input.q }}")))',
    'study.sexpr': `(experiment (dataset "${name}" (gold answer) (id id) ${fields}) (variant v (plan "p.sexpr")) (scorer s (match number)))`,
  });
  return {
    folder,
    report: new Experiment({ file: folder.path('study.sexpr'), journalDir: folder.path('journal') }).run(),
  };
}

test.each([
  ['d.jsonl', windows(`\n${JSONL}\n  \n`)],
  ['d.jsonl.gz', gzipSync(JSONL.trimEnd())],
  ['d.json', windows(JSON.stringify(ROWS, null, 2))],
  ['d.json', `[${' '.repeat(65_520)}${JSON.stringify(ROWS).slice(1)}`],
  ['d.csv', CSV],
  ['D.CSV', windows(`${CSV},,\n\n`.replace('answer', ' Answer '))],
  ['d.csv', CSV.replaceAll('\n', '\r')],
  ['d.csv', ',id,q,answer,\n0,a,"Café, ""au\nlait"" ]",1,a note\n1,b,Tea \\,2\n'],
  ['d.csv', 'id;q;answer\na;"Café, ""au\nlait"" ]";1\nb;Tea \\;2', '(delimiter ";")'],
  ['d.csv', 'id;q;answer\na;"Café, ""au\nlait"" ]";1\nb;Tea \\;2'],
  ['d.tsv.gz', gzipSync('id\tq\tanswer\na\t"Café, ""au\nlait"" ]"\t1\nb\tTea \\\t2\n')],
  ['d.jsonl', `{"id": "z"}\n${JSONL}not even JSON\n`, '(skip 1) (limit 2)'],
])("%s gives the clean file's result (%#)", async (name, content, fields) => {
  expect((await sweep(name, content, fields).report).digest).toBe((await sweep('d.jsonl', JSONL).report).digest);
});

test.each(
  [
    ['d.jsonl', `${JSONL}\n{"id": "c",\n`, 'd.jsonl:4: this row is not valid JSON'],
    [
      'd.jsonl',
      `${JSONL}{"id": "c", "q": "", "answr": 1}`,
      'd.jsonl:3: this row has no gold column "answer". Did you mean "answr"?',
    ],
    ['d.jsonl', JSONL + JSONL, 'd.jsonl:3: the id "a" is repeated from line 1'],
    ['d.jsonl', '\n', 'has 0 rows'],
    ['d.jsonl', `{"q": "${'x'.repeat(17 * 2 ** 20)}`, 'limit of 16 MB'],
    ['d.jsonl', `${JSONL}"${'é'.repeat(2 ** 23)}"\n`, 'd.jsonl:3: this row is larger than the limit of 16 MB'],
    ['d.json', JSONL, 'name it .jsonl'],
    ['d.json', `[\n${JSON.stringify(ROWS[0])},\n{"id":\n tru}]`, 'd.json:3: this row is not valid JSON'],
    ['d.json', JSON.stringify(ROWS, null, 1).slice(0, -9), 'd.json:7: the array never ends'],
    ['d.csv', `${CSV}c,too,many,3\n`, 'd.csv:5: this row has 4 cells'],
    ['d.csv', `${CSV}c,"open,3\nd,x,4\n`, 'd.csv:5: a quote in this row is never closed'],
    ['d.csv', `${CSV}c,x,\n`, "d.csv:5: this row's gold is blank"],
    ['d.csv', `${CSV}c,x,n/a\n`, 'is not a number'],
    ['d.csv', CSV.replace(',q,', ',Q,'), 'the column is "Q" here, and a template uses input.q'],
    ['d.csv', Buffer.from(CSV, 'latin1'), 'Save it as UTF-8'],
    ['d.csv', Buffer.from(CSV, 'utf16le'), 'Save it as UTF-8'],
    ['d.csv.gz', gzipSync(CSV).subarray(0, 30), 'cut off'],
  ].map(([name, content, message]) => [message, name, content]),
)('a bad dataset is refused before any call: %s', async (message, name, content) => {
  const { folder, report } = sweep(name, content);
  await expect(report).rejects.toThrow(message);
  expect(readdirSync(folder.path('journal'))).toEqual([]);
});
