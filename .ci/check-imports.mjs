// A folder of src/ may import only from the layers below its own. The linter catches cycles inside a folder.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';

const LAYERS = [
  ['base'],
  ['syntax', 'journal', 'replies'],
  ['models', 'sandbox', 'memory'],
  ['runner'],
  ['roles'],
  ['compiler'],
  ['scenario'],
  ['api'],
  ['experiment'],
  ['trace'],
  ['viewer'],
  ['index.ts', 'cli'],
];

const folderOf = (file) => file.split(sep)[0];
const layerOf = (file) => LAYERS.findIndex((layer) => layer.includes(folderOf(file)));
const problems = [];

for (const file of readdirSync('src', { recursive: true }).filter((name) => /\.tsx?$/.test(name))) {
  if (layerOf(file) < 0) problems.push(`src/${file} is in no layer: add its folder to .ci/check-imports.mjs`);
  for (const [, path] of readFileSync(join('src', file), 'utf8').matchAll(/(?:from |import\()'(\.[^']+)'/g)) {
    const target = join(dirname(file), path).replace(/\.js$/, '.ts');
    if (folderOf(target) !== folderOf(file) && layerOf(target) >= layerOf(file)) {
      problems.push(`src/${file} imports src/${target}, which is not below it`);
    }
  }
}
for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
