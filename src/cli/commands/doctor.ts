import { type DoctorCheck, type DoctorOptions, doctor as examine } from '../../library/doctor.js';
import { EXIT } from '../errors.js';
import { type CommonFlags, Output, paint, type Style } from '../output.js';

type DoctorFlags = CommonFlags & Omit<DoctorOptions, 'plan' | 'source' | 'params'> & { set?: Record<string, string> };

const MARKS: Record<DoctorCheck['status'], [string, Style]> = {
  ok: ['ok    ', 'green'],
  failed: ['FAIL  ', 'red'],
  absent: ['absent', 'yellow'],
};

export default async function doctor(plan: string | undefined, flags: DoctorFlags): Promise<number> {
  const report = await examine({ ...flags, plan, params: flags.set });
  new Output(flags).result(report, () =>
    report.checks
      .map(({ name, status, detail }) => `${paint(...MARKS[status])} ${paint(`${name}: ${detail}`)}`)
      .join('\n'),
  );
  return report.ok ? EXIT.done : EXIT.failed;
}
