import { execFileSync } from 'node:child_process';
import { chromium } from 'playwright-core';

export function launchBrowser() {
  return chromium.launch({ executablePath: execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim() });
}

/** Waits until each of these is on the page, and painted. */
export async function waitToSee(page, ...selectors) {
  for (const selector of selectors) await page.locator(selector).first().waitFor();
  await page.evaluate('new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)))');
}
