import { listBenchmarks } from '../../library/benchmarks.js';
import { type CommonFlags, Output } from '../output.js';
import { table } from '../text/table.js';

export default function benchmarks(flags: CommonFlags): undefined {
  const output = new Output(flags);
  const entries = listBenchmarks();
  const rows = entries.map(({ name, kind, rows, licence, about }) => [name, kind, rows, licence, about]);
  output.result(entries, () => table(['name', 'kind', 'rows', 'licence', 'about'], rows));
  output.note('\nTo get one as a study:\n  npx sim-agent init FOLDER --benchmark NAME');
}
