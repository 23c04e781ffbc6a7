// How soon a large sweep opens in the workbench, and what watching costs a sweep.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { Experiment } from '../dist/index.js';
import { launchBrowser, waitToSee } from './browser.mjs';
import { BIN, inScratch, median, note, report, sideBySide, timeMs } from './measure.mjs';
import { withSlowServer, writeStudy } from './sweeps.mjs';

/** A server that has read nothing yet, and a page in a browser that is already open. */
async function withWorkbench(browser, cwd, work) {
  const server = spawn(process.execPath, [BIN, 'view', '--no-open'], { cwd });
  const [[printed], page] = [await once(server.stdout, 'data'), await browser.newPage()];
  try {
    return await work(page, String(printed).trim());
  } finally {
    await page.close();
    server.kill();
    await once(server, 'exit');
  }
}

async function measureOpening(browser, dir) {
  const searches = [];
  const opening = async (trials) => {
    const cwd = join(dir, String(trials));
    mkdirSync(cwd);
    const { journal } = await new Experiment(writeStudy(cwd, trials)).run();
    return () =>
      withWorkbench(browser, cwd, async (page, url) => {
        const ms = await timeMs(async () => {
          await page.goto(`${url}#record=${relative(cwd, journal)}`, { waitUntil: 'commit' });
          await waitToSee(page, 'figure svg', '#trials .row');
        });
        if (trials > 1000 && searches.length === 0) searches.push(await timeSearch(page));
        return ms;
      });
  };
  const ms = await sideBySide(9, { small: await opening(1000), large: await opening(100_000) });
  const detail = `${ms.large.toFixed(0)} ms and ${ms.small.toFixed(0)} ms, until the plots and the first rows show`;
  report('opening 100,000 trials, against 1,000', ms.large / ms.small, { atMost: 2 }, detail);
  note('seconds to check its journal and search all its transcripts', searches[0] / 1000);
}

function timeSearch(page) {
  return timeMs(async () => {
    await page.getByRole('searchbox').fill('in no transcript');
    await page.getByText('0 of 100000 rows', { exact: true }).waitFor({ timeout: 600_000 });
  });
}

/** The ratio of each watched sweep to the mean of the two unwatched ones around it, since a machine's speed drifts. */
async function measureWatching(browser, what, rows, model, flags = []) {
  const sweep = async (cwd, whileRunning) => {
    writeStudy(cwd, rows, model);
    const child = spawn(process.execPath, [BIN, 'sweep', 'study.sexpr', '--quiet', ...flags], { cwd, stdio: 'ignore' });
    const [ms] = await Promise.all([timeMs(() => once(child, 'exit')), whileRunning?.()]);
    if (child.exitCode !== 0) throw new Error(`The sweep exited with ${child.exitCode}.`);
    return ms;
  };
  const watched = (cwd) =>
    withWorkbench(browser, cwd, async (page, url) => {
      await page.goto(url);
      return sweep(cwd, async () => {
        await page.click('#studies .study');
        await waitToSee(page, '#progress', '#trials .row');
      });
    });
  const [alone, ratios] = [[await inScratch(sweep)], []];
  for (let round = 0; round < 7; round++) {
    const ms = await inScratch(watched);
    alone.push(await inScratch(sweep));
    ratios.push((2 * ms) / (alone.at(-1) + alone.at(-2)));
  }
  const spread = `from ${Math.min(...ratios).toFixed(2)} to ${Math.max(...ratios).toFixed(2)}`;
  report(
    `a watched sweep ${what}`,
    median(ratios),
    { atMost: 1.05 },
    `${spread}, ${(median(alone) / 1000).toFixed(1)} s alone`,
  );
}

export default async function measure() {
  const browser = await launchBrowser();
  try {
    await inScratch((dir) => measureOpening(browser, dir));
    await measureWatching(browser, 'of 30,000 trials on a function that takes no time', 30_000);
    await withSlowServer(100, (model) =>
      measureWatching(browser, 'of 3,000 trials at 100 ms a reply, with 32 jobs', 3000, model, ['--jobs', '32']),
    );
  } finally {
    await browser.close();
  }
}
