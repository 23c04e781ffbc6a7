// Runs every benchmark, or those that are named: npm run bench -- calls
const BENCHMARKS = [
  'calls',
  'records',
  'sweeps',
  'pace',
  'programs',
  'searches',
  'scenarios',
  'pages',
  'exports',
  'queue',
  'readers',
  'replies',
  'optimize',
  'peers',
];

const names = process.argv.length > 2 ? process.argv.slice(2) : BENCHMARKS;
for (const name of names) {
  if (!BENCHMARKS.includes(name))
    throw new Error(`There is no benchmark "${name}". Choose from: ${BENCHMARKS.join(', ')}.`);
  console.log(`\n${name}`);
  await (await import(`./${name}.mjs`)).default();
}
