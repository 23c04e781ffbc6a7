import { printable } from '../base/text.js';

export type JunitCase = { name: string; result?: 'failure' | 'error' | 'skipped'; type?: string; message?: string };

export function junitXml(suites: { name: string; cases: JunitCase[] }[]): string {
  const lines = suites.flatMap(({ name: suite, cases }) => {
    const count = (result: JunitCase['result']): number => cases.filter((each) => each.result === result).length;
    const skipped = count('skipped') > 0 ? ` skipped="${count('skipped')}"` : '';
    return [
      `  <testsuite name="${escaped(suite)}" tests="${cases.length}" failures="${count('failure')}" errors="${count('error')}"${skipped}>`,
      ...cases.map(({ name, result, type, message = '' }) => {
        const inner = result
          ? `<${result}${type ? ` type="${escaped(type)}"` : ''} message="${escaped(message)}"/>`
          : '';
        return `    <testcase classname="${escaped(suite)}" name="${escaped(name)}">${inner}</testcase>`;
      }),
      '  </testsuite>',
    ];
  });
  return ['<?xml version="1.0" encoding="UTF-8"?>', '<testsuites>', ...lines, '</testsuites>', ''].join('\n');
}

/** XML has no way at all to hold most control characters, or half of a surrogate pair. */
function escaped(text: string): string {
  return printable(text)
    .replace(/[\p{Cs}\ufffe\uffff]/gu, '\ufffd')
    .replace(/[<>&"\n\t]/g, (character) => `&#${character.charCodeAt(0)};`);
}
