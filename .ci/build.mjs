// Compiles the library with its types, and bundles the command line, so that it starts quickly, and the page.
import { execFileSync } from 'node:child_process';
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { build } from 'esbuild';

const require = createRequire(import.meta.url);
const compiler = join(dirname(require.resolve('typescript/package.json')), 'bin/tsc');

rmSync('dist', { recursive: true, force: true });
execFileSync(process.execPath, [compiler], { stdio: 'inherit' });
// The library imports none of these, and the bundle has them.
for (const folder of ['cli', 'trace', 'viewer']) rmSync(`dist/${folder}`, { recursive: true });

// One CommonJS file can be started from bytecode, which many modules cannot. What is large and seldom needed gets a file of its own.
const APART = ['zod', 'yaml', 'csv-parse', 'minisearch', 'wrap-ansi'];
const forNode = {
  metafile: true,
  outdir: 'dist/bin',
  bundle: true,
  format: 'cjs',
  platform: 'node',
  target: 'node20',
  mainFields: ['module', 'main'],
  logLevel: 'warning',
};
const apart = await build({
  ...forNode,
  minify: true,
  // The default import of a CommonJS file is all of its exports.
  footer: { js: "if (typeof module.exports.default === 'function') module.exports = module.exports.default;" },
  entryPoints: Object.fromEntries(APART.map((name) => [name, require.resolve(name)])),
});
const commandLine = await build({
  ...forNode,
  entryPoints: ['src/cli/main.ts'],
  // Names stay, for the sake of stack traces.
  minifyWhitespace: true,
  alias: Object.fromEntries(APART.map((name) => [name, `./${name}.js`])),
  external: [
    'tsx',
    'ollama',
    'undici',
    'openai',
    'open',
    'bullmq',
    'ioredis',
    '@cortex-js/compute-engine',
    ...APART.map((name) => `./${name}.js`),
  ],
  define: { 'import.meta.url': 'bundleUrl' },
  banner: { js: "'use strict'; const bundleUrl = require('node:url').pathToFileURL(__filename).href;" },
});
const wrapped = `(function (require, __filename, IMPORT) {${readFileSync('dist/bin/main.js', 'utf8').replace(/\bimport\(/g, 'IMPORT(')}})`;
writeFileSync('dist/bin/main.js', wrapped);
setFlagsFromString('--no-lazy');
const script = new Script(wrapped, { filename: 'sim-agent/dist/bin/main.js' });
setFlagsFromString('--lazy');
writeFileSync(`dist/bin/${process.version}-${process.platform}-${process.arch}.bytecode`, script.createCachedData());
await build({ ...forNode, entryPoints: { 'sim-agent': 'src/cli/launch.ts' } });
writeFileSync('dist/bin/package.json', '{ "type": "commonjs" }\n');
chmodSync('dist/bin/sim-agent.js', 0o755);

const page = await build({
  metafile: true,
  entryPoints: ['src/viewer/page/main.tsx', 'src/viewer/page/main.css'],
  outdir: 'dist/page',
  bundle: true,
  minify: true,
  target: 'es2023',
  banner: { js: "/* The licences of the libraries in here are in sim-agent's dist/LICENSES.txt. */" },
  logLevel: 'warning',
});

const bundled = [apart, commandLine, page].flatMap(({ metafile }) => Object.keys(metafile.inputs));
const packages = new Set(bundled.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));
const licences = [...packages].sort().map((folder) => {
  const { name, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
  return `${name}\n\n${file ? readFileSync(join(folder, file), 'utf8').trim() : license}\n`;
});
writeFileSync('dist/LICENSES.txt', licences.join(`\n${'-'.repeat(80)}\n`));
