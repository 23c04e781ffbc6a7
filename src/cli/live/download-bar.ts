import { MEGABYTE } from '../../base/files.js';
import type { DownloadProgress } from '../../dataset/remote/downloader.js';
import { paint } from '../output.js';
import { drawBar, type StatusLine } from './status-line.js';

/** A line for each file that is downloaded, and on a terminal a bar below it. */
export function showDownloads(line: StatusLine): (progress: DownloadProgress) => void {
  let named = '';
  const inMegabytes = (bytes: number): string => (bytes / MEGABYTE).toFixed(1);
  return ({ address, bytes, of }) => {
    if (address !== named) line.print(paint(`downloading ${address}`, 'dim', process.stderr));
    named = address;
    line.show(() =>
      of
        ? `${drawBar(Math.min(1, bytes / of))} ${inMegabytes(bytes)} of ${inMegabytes(of)} MB`
        : `${inMegabytes(bytes)} MB`,
    );
  };
}
