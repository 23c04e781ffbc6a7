import type { Diagnostics } from '../../syntax/diagnostics.js';
import type { Dataset } from '../dataset.js';
import { chooseDataFiles } from '../files.js';
import { isAddress, namesCommit, namesSeveral } from './address.js';
import { Downloader, type DownloadOptions } from './downloader.js';

/** Brings the files of a dataset's addresses to this machine, and leaves them in `dataset.downloads`. */
export async function downloadDataset(
  dataset: Dataset,
  diagnostics: Diagnostics,
  options: DownloadOptions,
): Promise<void> {
  const downloader = new Downloader(dataset.maxDownloadMb, options);
  [dataset.downloader, dataset.downloads] = [downloader, new Map()];
  for (const { name, pins, place } of [dataset, ...(dataset.shots ? [dataset.shots] : [])]) {
    if (!isAddress(name)) continue;
    const downloads = await downloader.downloadAll(name, pins, (all) => chooseDataFiles(all, name));
    dataset.downloads.set(name, downloads);
    if (pins || namesCommit(name)) continue;
    const cure = namesSeveral(name)
      ? 'Name a commit in it, or pin each file with (sha256 ("FILE" "HASH") …)'
      : `Pin it with (sha256 "${downloads[0]?.sha256}")`;
    diagnostics.warn(place, `This address may give others another file than the one that is kept here. ${cure}.`);
  }
}
