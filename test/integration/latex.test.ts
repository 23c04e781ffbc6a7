import { expect, test } from 'vitest';
import { program } from '../support/servers.ts';
import { launch } from '../support/study.ts';
import { experiment, jsonl, ONE, range } from '../support/sweeps.ts';

test('the LaTeX of a study with models, groups, a judge and a requirement compiles', async () => {
  const topics = ['a_b', '50% & more', '[x]', '$\\input{secret}', 'café', '~^#', '*', '', '数学 ≥ 😀'];
  const user = experiment(
    `(dataset "d.jsonl") (model small_1 "test") (models small_1 "test") ${ONE} (variant two (plan "plan.sexpr")) (by topic)
     (scorer good_enough (judge test "{{ output }}" (scale 1 5)) (labels label (variant "one[model=test]"))) (require good_enough (at-least 2))`,
    { 'd.jsonl': jsonl(range(18, (n) => ({ topic: topics[n % 9], label: n % 2 }))) },
  );
  await user.sweep(null);
  await user.cli('export latest --format latex --out table.tex');
  user.write({ 'paper.tex': '\\documentclass{article}\\begin{document}\\input{table}\\end{document}' });
  const { code, stdout } = await launch(program('pdflatex'), ['-halt-on-error', 'paper.tex'], { cwd: user.dir }).done;
  expect(code, stdout).toBe(0);
  expect(user.read('table.tex')).toContain('variant & small\\_1 & test \\\\');
});
