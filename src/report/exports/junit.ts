import { xmlText } from '../xml-text.js';

export type JunitCase = { name: string; result?: 'failure' | 'error' | 'skipped'; type?: string; message?: string };

export function junitXml(suites: { name: string; cases: JunitCase[] }[]): string {
  const lines = suites.flatMap(({ name: suite, cases }) => {
    const count = (result: JunitCase['result']): number => cases.filter((each) => each.result === result).length;
    const skipped = count('skipped') > 0 ? ` skipped="${count('skipped')}"` : '';
    return [
      `  <testsuite name="${xmlText(suite)}" tests="${cases.length}" failures="${count('failure')}" errors="${count('error')}"${skipped}>`,
      ...cases.map(({ name, result, type, message = '' }) => {
        const inner = result
          ? `<${result}${type ? ` type="${xmlText(type)}"` : ''} message="${xmlText(message)}"/>`
          : '';
        return `    <testcase classname="${xmlText(suite)}" name="${xmlText(name)}">${inner}</testcase>`;
      }),
      '  </testsuite>',
    ];
  });
  return ['<?xml version="1.0" encoding="UTF-8"?>', '<testsuites>', ...lines, '</testsuites>', ''].join('\n');
}
