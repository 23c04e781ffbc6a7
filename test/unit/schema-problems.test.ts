import { expect, test } from 'vitest';
import { hook, runPlan, study } from '../support/study.ts';

const NUMBER = { type: 'number' };
const TEXT = { type: 'string' };
const withField = (schema, name = 'a') => ({ properties: { [name]: schema } });

/** What a model is told when it calls a tool of this schema. */
async function callTool(schema, given) {
  const { requests } = await runPlan(
    '(tool t (input-file "s.json") (file "t.mjs")) (entry A) (agent A (role actor) (tools t))',
    ({ messages }) => (messages.length > 1 ? 'Done.' : { toolCalls: [{ name: 't', arguments: given }] }),
    { files: { 's.json': JSON.stringify(schema), 't.mjs': hook('() => ({ output: "ran" })') } },
  );
  return requests[1].messages.at(-1).content;
}

// Caches hold the repair prompts that quote these.
test.each([
  ['$.a must be one of ["x"]', withField({ ...TEXT, enum: ['x'] }), { a: 1 }],
  ['$.a must be of type integer', withField({ type: 'integer', minimum: 1 }), { a: 0.5 }],
  ['$.a must be at least 2', withField({ minimum: 2, maximum: 0 }), { a: 1 }],
  ['$.a[1] must be of type number', withField({ items: NUMBER }), { a: [1, 'x', 'y'] }],
  ['$.a must be of type number', { properties: { a: NUMBER, b: TEXT }, required: ['b'] }, { a: 'x' }],
  ['$.b is missing', { properties: { b: TEXT, a: NUMBER }, required: ['a', 'b'] }, {}],
  ['$.b must be of type string', { properties: { a: { pattern: 'x' }, b: TEXT } }, { a: 'y', b: 1 }],
  ['$.0.a/~1[0] must be of type string', withField(withField({ items: TEXT }, 'a/~1'), '0'), { 0: { 'a/~1': [1] } }],
  ['$.__proto__ must be of type string', withField(TEXT, '__proto__'), JSON.parse('{"__proto__": 1}')],
  ['$. is missing', { ...withField(TEXT, ''), required: [''] }, {}],
])('the first problem is: %s (%#)', async (problem, schema, given) => {
  expect(await callTool(schema, given)).toContain(problem);
});

test.each([
  [{}, '$.a is missing'],
  [{ a: 'x' }, '$.a must be of type number,int'],
  [{ a: 3 }, '$.a must be at most 2'],
  [{ a: 2 }, /^ran$/],
])('a schema that does not compile still checks %j', async (given, told) => {
  const schema = { ...withField({ type: ['number', 'int'], maximum: 2, $ref: '#/absent' }), required: ['a'] };
  expect(await callTool(schema, given)).toMatch(told);
});

test.each([
  ['no schema', '', false],
  ['a schema', '(output S)', true],
])('the command line, on a plan with %s, loads Ajv only if it needs it', async (_, output, isLoaded) => {
  const folder = study({
    'plan.sexpr': `(system (model default "test") (schema S (n number)) (entry A) (agent A (role worker) (prompt "?") ${output}))`,
    'loaded.cjs': "process.on('exit', () => console.error(Object.keys(require.cache).join()));",
  });
  const { code, stderr } = await folder.cli('plan.sexpr --quiet', { env: { NODE_OPTIONS: '--require ./loaded.cjs' } });
  expect([code, stderr.includes('ajv-loader.cjs')]).toEqual([0, isLoaded]);
});

// A schema of text fields has a short way to a yes, which must agree with Ajv.
test.each([
  [{ a: 'x' }, /^ran$/],
  [{ a: 'X', b: '', more: 1 }, /^ran$/],
  [{ a: 'x', b: null }, /^ran$/],
  [{ b: 'x' }, '$.a is missing'],
  [{ a: 'z' }, '$.a must be one of'],
  [{ a: 'x', b: 1 }, '$.b must be of type string'],
])('text fields are checked in %j', async (given, told) => {
  const schema = { properties: { a: { ...TEXT, enum: ['x', 'y'] }, b: TEXT }, required: ['a'] };
  expect(await callTool(schema, given)).toMatch(told);
  const short = { properties: { ...schema.properties, a: { ...schema.properties.a, minLength: 2 } }, required: ['a'] };
  expect(await callTool(short, given)).not.toMatch(/^ran$/);
});
