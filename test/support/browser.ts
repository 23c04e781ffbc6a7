import { relative, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { program } from './servers.ts';
import { startWorkbench } from './workbench.ts';

/**
 * Keeps one real Chromium for a file's tests. It opens a record's file, and its `workbench` opens the server's page. A page
 * that asks for anything outside itself, or logs anything, fails its test.
 */
export function useViewer() {
  let browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: program('chromium') });
  });
  afterAll(() => browser?.close());
  const file = async (folder, ...runs) => {
    expect(await folder.cli(['view', ...runs, '--out', 'page.html'])).toMatchObject({ code: 0 });
    const url = pathToFileURL(folder.path('page.html')).href;
    return open(url, url);
  };
  const workbench = async (folder, ...runs) => {
    const served = await startWorkbench(folder);
    const keys = runs.map((run, at) => [at === 0 ? 'record' : 'other', relative(folder.dir, resolve(folder.dir, run))]);
    return { ...(await open(`${served.url}#${new URLSearchParams(keys)}`, served.origin)), served };
  };
  return Object.assign(file, { file, workbench });

  async function open(url, own) {
    const page = await browser.newPage();
    const noise = [];
    page.on('request', (request) => request.url().startsWith(own) || noise.push(request.url()));
    for (const event of ['console', 'pageerror', 'dialog'])
      page.on(event, (what) => noise.push(`${event} ${what.text?.() ?? what}`));
    onTestFinished(async () => {
      await page.close();
      expect(noise).toEqual([]);
    });
    await page.goto(url);
    const texts = (selector) => expect.poll(() => page.locator(selector).allTextContents(), { timeout: 20_000 });
    const shows = (selector, text) =>
      expect
        .poll(async () => (await page.locator(selector).allTextContents()).join('\n'), { timeout: 20_000 })
        .toContain(text);
    /** No part of the page is wider than a phone, in the dark scheme too. */
    const fitsPhone = async () => {
      await page.setViewportSize({ width: 360, height: 740 });
      await page.emulateMedia({ colorScheme: 'dark' });
      const overflow =
        "Math.max(...['html', 'dialog'].map((name) => document.querySelector(name)).map((box) => box ? box.scrollWidth - box.clientWidth : 0))";
      await expect.poll(() => page.evaluate(overflow)).toBe(0);
      const colours = await page.evaluate(
        "[...document.querySelectorAll('body, .plot text')].map((each) => getComputedStyle(each).color)",
      );
      expect(new Set(colours)).toEqual(new Set(['rgb(227, 231, 238)']));
    };
    const isInView = (selector) =>
      expect
        .poll(
          async () => {
            const box = await page.locator(selector).first().boundingBox();
            return box.y >= -1 && box.y < page.viewportSize().height;
          },
          { timeout: 20_000 },
        )
        .toBe(true);
    /** Adds to the address, as typing would. */
    const visit = (keys) => page.goto(`${url.split('#')[0]}#${url.split('#')[1] ?? ''}&${new URLSearchParams(keys)}`);
    /** Presses Tab until what has the focus has this text or label. */
    const tabTo = async (text) => {
      const describe = () =>
        page.evaluate(
          "document.activeElement.matches('body, nav, dialog') ? '' : document.activeElement.getAttribute('aria-label') ?? document.activeElement.textContent",
        );
      for (let presses = 0; !(await describe()).includes(text); presses++) {
        expect(presses, `Tab reaches ${text}`).toBeLessThan(200);
        await page.keyboard.press('Tab');
      }
    };
    return { page, texts, shows, fitsPhone, isInView, visit, tabTo, noise };
  }
}
