// Compiles the library with its types, and bundles the command line, so that it starts quickly, and the page.
import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import { build } from 'esbuild';

const require = createRequire(import.meta.url);
const compiler = join(dirname(require.resolve('typescript/package.json')), 'bin/tsc');

rmSync('dist', { recursive: true, force: true });
execFileSync(process.execPath, [compiler], { stdio: 'inherit' });
// The library imports none of these, and the bundle has them.
for (const folder of ['cli', 'viewer']) rmSync(`dist/${folder}`, { recursive: true });
// These run in the sandbox as they are.
cpSync('src/kit/tests/runners', 'dist/runners', { recursive: true });

const COMMAND_LINE = {
  metafile: true,
  entryPoints: { 'sim-agent': 'src/cli/main.ts' },
  outdir: 'dist/bin',
  bundle: true,
  // Each dynamic import becomes a file of its own, which is loaded only when it is needed.
  splitting: true,
  // Names stay, for the sake of stack traces.
  minifyWhitespace: true,
  minifySyntax: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  mainFields: ['module', 'main'],
  external: [
    'tsx',
    'ollama',
    '@huggingface/hub',
    'open',
    'bullmq',
    'ioredis',
    '@cortex-js/compute-engine',
    '@modelcontextprotocol/sdk',
  ],
  // The CommonJS packages in the bundle require Node's own modules.
  banner: {
    js: "import { createRequire as makeRequire } from 'node:module'; const require = makeRequire(import.meta.url);",
  },
  logLevel: 'warning',
};
const commandLine = await build({ ...COMMAND_LINE, plugins: [await keepRunTogether()] });
chmodSync('dist/bin/sim-agent.js', 0o755);

// Replies are checked synchronously, so Ajv cannot be a dynamic import. Unbundled, its many files are slow to load.
const ajv = await build({
  metafile: true,
  entryPoints: ['src/replies/ajv-loader.cts'],
  outfile: 'dist/bin/ajv-loader.cjs',
  bundle: true,
  minifyWhitespace: true,
  minifySyntax: true,
  platform: 'node',
  target: 'node20',
  logLevel: 'warning',
});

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

const bundled = [commandLine, ajv, page].flatMap(({ metafile }) => Object.keys(metafile.inputs));
const packages = new Set(bundled.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));
const licences = [...packages].sort().map((folder) => {
  const { name, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
  return `${name}\n\n${file ? readFileSync(join(folder, file), 'utf8').trim() : license}\n`;
});
writeFileSync('dist/LICENSES.txt', licences.join(`\n${'-'.repeat(80)}\n`));

/**
 * esbuild gives a file to each set of dynamic imports that share code, which spreads what `run` needs over a hundred
 * files. Node takes longer to find those than to read them. If each dynamic import also imports `run`, they are one set.
 */
async function keepRunTogether() {
  const { metafile } = await build({ ...COMMAND_LINE, write: false });
  const targets = Object.values(metafile.inputs)
    .flatMap(({ imports }) => imports)
    .filter(({ kind, path }) => kind === 'dynamic-import' && path.startsWith('src/'));
  const paths = new Set(targets.map(({ path }) => resolve(path)));
  const importOfRun = `import ${JSON.stringify(resolve('src/cli/commands/run.ts'))};`;
  const load = ({ path }) =>
    paths.has(path) ? { contents: readFileSync(path, 'utf8') + importOfRun, loader: 'ts' } : null;
  return { name: 'keep-run-together', setup: ({ onLoad }) => onLoad({ filter: /\.ts$/ }, load) };
}
