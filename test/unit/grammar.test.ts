import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { expect, test } from 'vitest';
import oniguruma from 'vscode-oniguruma';
import textmate from 'vscode-textmate';
import { READY_PLANS, ROOT, readyPlan } from '../support/study.ts';

await oniguruma.loadWASM(readFileSync(createRequire(import.meta.url).resolve('vscode-oniguruma/release/onig.wasm')));
const grammar = await new textmate.Registry({
  onigLib: Promise.resolve(oniguruma),
  loadGrammar: async () => JSON.parse(readFileSync(`${ROOT}editors/vscode/sim-agent.tmLanguage.json`, 'utf8')),
}).loadGrammar('source.sim-agent');

test("the grammar colours each part of a plan, in VS Code's own engine", () => {
  const line = '(agent A2 (role worker) (samples $n) (times 3) (history true) (prompt "Say \\"; {{ input }}")) ; why';
  const coloured = grammar.tokenizeLine(line).tokens.filter(({ scopes }) => scopes.length > 1);
  const scopeAt = (text) =>
    coloured
      .find(({ startIndex, endIndex }) => startIndex <= line.indexOf(text) && line.indexOf(text) < endIndex)
      .scopes.at(-1);
  expect(
    ['agent', 'A2', 'worker', 'samples', '$n', '3', 'true', 'Say', '\\"', '; {', 'input', 'why'].map((text) =>
      scopeAt(text).split('.', 2).join('.'),
    ),
  ).toEqual([
    'storage.type',
    'entity.name',
    'support.type',
    'keyword.other',
    'variable.parameter',
    'constant.numeric',
    'constant.language',
    'string.quoted',
    'constant.character',
    'string.quoted',
    'variable.other',
    'comment.line',
  ]);
});

test.each(READY_PLANS.all)('every string and template of %s ends', (name) => {
  const end = readFileSync(readyPlan(name), 'utf8')
    .split('\n')
    .reduce((stack, line) => grammar.tokenizeLine(line, stack).ruleStack, textmate.INITIAL);
  expect(end.depth).toBe(1);
});
