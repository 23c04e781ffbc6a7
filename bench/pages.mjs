// How soon a large page shows its opening view, in a browser that is already open.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Experiment, SimAgent } from '../dist/index.js';
import { launchBrowser, waitToSee } from './browser.mjs';
import { BIN, here, inScratch, report, sideBySide, timeMs } from './measure.mjs';
import { writeStudy } from './sweeps.mjs';

/** 1 KB that packs no better than prose does. */
function model({ seed, schema }) {
  const text = createHash('shake256', { outputLength: 450 }).update(String(seed)).digest('hex').replace(/.{8}/g, '$& ');
  return schema ? JSON.stringify({ status: 'fail', critique: text }) : text;
}

export default function measure() {
  return inScratch(async (dir) => {
    const pageOf = ({ journal }, name) => {
      execFileSync(process.execPath, [BIN, 'view', journal, '--out', join(dir, name)]);
      return join(dir, name);
    };
    const run = (calls) =>
      new SimAgent({
        plan: here('loop/plan.sexpr'),
        params: { rounds: calls / 2 },
        model,
        journalDir: dir,
        transcripts: false,
      }).run();
    const pages = {
      small: pageOf(await run(2), 'small.html'),
      run: pageOf(await run(10_000), 'run.html'),
      sweep: pageOf(await new Experiment({ ...writeStudy(dir, 10_000), model }).run(), 'sweep.html'),
    };
    const browser = await launchBrowser();
    const opening = (file) => async () => {
      const page = await browser.newPage();
      const ms = await timeMs(async () => {
        await page.goto(pathToFileURL(file).href, { waitUntil: 'commit' });
        await waitToSee(page, 'figure svg');
      });
      await page.close();
      return ms;
    };
    const ms = await sideBySide(
      7,
      Object.fromEntries(Object.entries(pages).map(([name, file]) => [name, opening(file)])),
    ).finally(() => browser.close());
    for (const [name, what] of [
      ['run', 'a run of 10,000 calls'],
      ['sweep', 'a sweep of 10,000 trials'],
    ]) {
      report(
        `the page of ${what}, against two calls`,
        ms[name] / ms.small,
        { atMost: 10 },
        `${ms[name].toFixed(0)} ms and ${ms.small.toFixed(0)} ms, ${(statSync(pages[name]).size / 2 ** 20).toFixed(1)} MB`,
      );
    }
  });
}
