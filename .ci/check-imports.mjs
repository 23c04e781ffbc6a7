// A folder of src/ may import only from the layers below its own, and no file may import itself by any way round.
// Imports of types count too, which the linter's own rule passes over.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';

const LAYERS = [
  ['base'],
  ['syntax', 'journal', 'replies'],
  ['models', 'sandbox', 'stats'],
  ['records'],
  ['effects'],
  ['plan'],
  ['runner', 'kit'],
  ['roles'],
  ['compiler'],
  ['scenario'],
  ['runs'],
  ['dataset'],
  ['scoring'],
  ['study'],
  ['labelling'],
  ['sweep'],
  ['optimize'],
  ['queue', 'report'],
  ['frontier', 'why'],
  ['library', 'viewer'],
  ['index.ts', 'cli'],
];
const MAX_LINES = 300;

const folderOf = (file) => file.split(sep)[0];
const layerOf = (file) => LAYERS.findIndex((layer) => layer.includes(folderOf(file)));
const textOf = (file) => readFileSync(join('src', file), 'utf8');

function importsOf(file) {
  return [...textOf(file).matchAll(/(?:from |import\()'(\.[^']+)\.js'/g)].map(([, path]) => {
    const stem = join(dirname(file), path);
    return existsSync(join('src', `${stem}.tsx`)) ? `${stem}.tsx` : `${stem}.ts`;
  });
}

const problems = [];
const visited = new Set();

function visit(file, path) {
  if (path.includes(file)) problems.push(`a circle: ${[...path.slice(path.indexOf(file)), file].join(' -> ')}`);
  if (visited.has(file)) return;
  visited.add(file);
  if (layerOf(file) < 0) problems.push(`src/${file} is in no layer: add its folder to .ci/check-imports.mjs`);
  if (textOf(file).trimEnd().split('\n').length > MAX_LINES)
    problems.push(`src/${file} has more than ${MAX_LINES} lines`);
  for (const target of new Set(importsOf(file))) {
    if (folderOf(target) !== folderOf(file) && layerOf(target) >= layerOf(file))
      problems.push(`src/${file} imports src/${target}, which is not below it`);
    visit(target, [...path, file]);
  }
}

for (const file of readdirSync('src', { recursive: true })) if (/\.(tsx?|css)$/.test(file)) visit(file, []);
for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
