import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { program } from './servers.ts';

/** Keeps one real Chromium for a file's tests. A page that uses the network, or logs anything, fails its test. */
export function useViewer() {
  let browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: program('chromium') });
  });
  afterAll(() => browser?.close());
  return async (folder, ...runs) => {
    expect(await folder.cli(['view', ...runs, '--out', 'page.html'])).toMatchObject({ code: 0 });
    const page = await browser.newPage();
    const url = pathToFileURL(folder.path('page.html')).href;
    const noise = [];
    page.on('request', (request) => request.url().startsWith(url) || noise.push(request.url()));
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
    return { page, texts, shows };
  };
}
