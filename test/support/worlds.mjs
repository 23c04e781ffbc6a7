// Scripted worlds for optimisation. A prompt's true accuracy is a known function of its phrases, and each trial is a
// seeded draw of its own. They test the selection, and say nothing of how well a real model rewrites.

const WORDS = 'alpha bravo charlie delta echo foxtrot golf hotel india juliet kilo lima mike november oscar papa'.split(
  ' ',
);

/** `gains` has each phrase's points. */
export const worldOf = (gains, base = 40) => ({
  base,
  phrases: Object.fromEntries(gains.map((gain, at) => [`Mind ${WORDS[at]}.`, gain])),
});

export const WORLDS = {
  small: worldOf([2, 3, 4, 5, 3, 4, -2, -3, -4, -5, 0, 0]),
  large: worldOf([8, 10, 12, 15, -8, -10, -12, -15, 0, 0, 0, 0]),
  flat: worldOf([0, 0, 0, 0, 0, 0]),
};

export function trueAccuracy({ base, phrases }, prompt) {
  const points = Object.entries(phrases).reduce(
    (sum, [phrase, gain]) => sum + (prompt.includes(phrase) ? gain : 0),
    base,
  );
  return Math.min(1, Math.max(0, points / 100));
}

const DRAW = `import { createHash } from 'node:crypto';
  const draw = (text) => createHash('sha256').update(text).digest().readUInt32BE() / 2 ** 32;`;

/** A study in which the proposer adds a phrase at random. */
export function worldFiles(world, optimize, rows = 800) {
  return {
    'rows.jsonl': Array.from({ length: rows }, (_, n) =>
      JSON.stringify({ question: `task-${n}-`, answer: 'yes' }),
    ).join('\n'),
    'plan.sexpr': `; My own comment.
(system
  (model default "function:solver.mjs")
  (entry Solver)
  (agent Solver
    (role worker) ; And another.
    (prompt "Solve {{ input.question }}")))
`,
    'solver.mjs': `${DRAW} ${trueAccuracy}
      export default ({ messages, seed }) => {
        const prompt = messages.at(-1).content;
        return draw(seed + prompt) < trueAccuracy(${JSON.stringify(world)}, prompt) ? 'yes' : 'no';
      };`,
    'proposer.mjs': `${DRAW}
      export default ({ messages, seed }) => {
        const text = messages[0].content.split('\\n-----\\n')[1];
        const absent = ${JSON.stringify(Object.keys(world.phrases))}.filter((phrase) => !text.includes(phrase));
        const added = absent[Math.floor(draw(String(seed)) * absent.length)] ?? '';
        return 'Here you go: ' + JSON.stringify({ reason: 'A guess.', text: text + ' ' + added });
      };`,
    'study.sexpr': `(experiment (dataset "rows.jsonl" (gold answer)) (model teacher "function:proposer.mjs")
      (variant single (plan "plan.sexpr")) (scorer correct (match exact))
      (optimize correct (proposer teacher) ${optimize}))`,
  };
}
