import { expect, test } from 'vitest';
import { LineSplitter } from '../../dist/base/lines.js';

function* split(text, chunkSize, maxBytes = 100) {
  const splitter = new LineSplitter(maxBytes, () => new Error('too long'));
  const bytes = Buffer.from(text);
  for (let at = 0; at < bytes.length; at += chunkSize) yield* splitter.push(bytes.subarray(at, at + chunkSize));
  yield* splitter.end();
}

test.each([1, 2, 3, 100])('chunks of %i bytes give the same lines', (size) => {
  expect([...split('café\n\n€\r\nlast', size)]).toEqual([
    { text: 'café', bytes: 6, whole: true },
    { text: '', bytes: 1, whole: true },
    { text: '€\r', bytes: 5, whole: true },
    { text: 'last', bytes: 4, whole: false },
  ]);
});

test('no line follows the last line feed', () => {
  expect([...split('a\n', 1)]).toEqual([{ text: 'a', bytes: 2, whole: true }]);
});

test.each([
  ['1234\n12345\n', 1],
  ['1234\n12345\n', 100],
  ['1234\n12345', 100],
])('in %j, in chunks of %i, the line at the limit is given and the longer one is refused', (text, size) => {
  const lines = split(text, size, 4);
  expect(lines.next().value.text).toBe('1234');
  expect(() => lines.next()).toThrow('too long');
});
