import { type ExperimentOptions, prepareSweep } from '../../experiment/start-sweep.js';
import { printNotice, type SweepFlags, showLiveSweep } from '../live-sweep.js';

export default async function sweep(
  file: string,
  flags: SweepFlags & Omit<ExperimentOptions, 'file'>,
): Promise<number> {
  return showLiveSweep(await prepareSweep({ ...flags, file, onNotice: printNotice }), flags);
}
