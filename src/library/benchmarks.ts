import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { walk } from '../base/folder.js';
import { PACKAGE_ROOT } from '../base/package.js';
import { suggest } from '../base/text.js';

const CATALOGUE = join(PACKAGE_ROOT, 'benchmarks');

/** An entry of the catalogue, as the comment at the top of its study describes it. */
export interface Benchmark {
  name: string;
  title: string;
  about: string;
  /** Only a `question` is whole as `{{ input | question }}` prints it, and is answered in words. */
  kind: string;
  rows: number;
  paper: string;
  licence: string;
  source: string;
  prompt: string;
  scorer: string;
  /** How the study departs from the published protocol. */
  differs: string;
  needs: string | null;
}

export function listBenchmarks(): Benchmark[] {
  return listNames().map(readHeader);
}

export function findBenchmark(given: string): Benchmark {
  const names = listNames();
  const name = given.toLowerCase();
  if (names.includes(name)) return readHeader(name);
  throw new SimAgentError(`There is no benchmark "${given}".${suggest(given, names)}`);
}

/** The text of each of its files, by its path in the entry's folder. */
export function readBenchmarkFiles({ name }: Benchmark): Map<string, string> {
  const folder = join(CATALOGUE, name);
  return new Map([...walk(folder)].map((path) => [path, readFileSync(join(folder, path), 'utf8')]));
}

function listNames(): string[] {
  const entries = readdirSync(CATALOGUE, { withFileTypes: true });
  return entries.flatMap((entry) => (entry.isDirectory() ? [entry.name] : [])).sort();
}

/** Each line of a header is `; Name: text`, and an indented line continues the one before. The first has the title. */
function readHeader(name: string): Benchmark {
  const file = join(CATALOGUE, name, 'study.sexpr');
  const [header = ''] = readFileSync(file, 'utf8').split(/^\(/m);
  const lines = header.replace(/\r?\n; {2,}/g, ' ').matchAll(/^; ([^:]+): (.*)/gm);
  const fields = new Map([...lines].map(([, field = '', text = '']) => [field, text]));
  const [title = '', about = ''] = [...fields][0] ?? [];
  const readField = (field: string): string => {
    const text = fields.get(field);
    if (text === undefined) throw new SimAgentError(`${file}: the comment at the top lacks "; ${field}: …". Add it.`);
    return text;
  };
  return {
    name,
    title,
    about,
    kind: readField('Kind'),
    rows: Number(readField('Rows')),
    paper: readField('Paper'),
    licence: readField('Licence'),
    source: readField('Source'),
    prompt: readField('Prompt'),
    scorer: readField('Scorer'),
    differs: readField('Differs'),
    needs: fields.get('Needs') ?? null,
  };
}
