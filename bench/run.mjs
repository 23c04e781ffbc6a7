// Runs every benchmark, or those that are named: npm run bench -- calls
const BENCHMARKS = [
  'calls',
  'records',
  'sweeps',
  'curves',
  'pace',
  'programs',
  'environments',
  'searches',
  'scenarios',
  'pages',
  'workbench',
  'exports',
  'call-table',
  'queue',
  'readers',
  'replies',
  'answers',
  'optimize',
  'peers',
];

/** These need a real model, so they run only when they are named. */
const BY_NAME = ['second-reader'];

const names = process.argv.length > 2 ? process.argv.slice(2) : BENCHMARKS;
for (const name of names) {
  const all = [...BENCHMARKS, ...BY_NAME];
  if (!all.includes(name)) throw new Error(`There is no benchmark "${name}". Choose from: ${all.join(', ')}.`);
  console.log(`\n${name}`);
  await (await import(`./${name}.mjs`)).default();
}
