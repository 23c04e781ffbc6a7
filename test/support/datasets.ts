import { readFileSync } from 'node:fs';
import { promptOf, ROOT } from './study.ts';
import { experiment, ONE } from './sweeps.ts';

export const readFixture = (name) => readFileSync(`${ROOT}test/fixtures/datasets/${name}`);

export const BY_NUMBER = '(scorer right (match number))';

/** The rows of one file as the trials get them. Without `content`, the file is a fixture. */
export async function readRows(
  name,
  { content = readFixture(name), options = '(gold answer)', more = '', files } = {},
) {
  const user = experiment(`(dataset "${name}" ${options}) ${ONE} ${more}`, { [name]: content, ...files });
  const { lines } = await user.sweep(promptOf, { jobs: 1 });
  return lines.map(({ gold, output }) => ({ gold, input: JSON.parse(output) }));
}

export const readGolds = async (name, setup) => (await readRows(name, setup)).map(({ gold }) => gold);
