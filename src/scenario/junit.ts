import { printable } from '../base/text.js';

interface Suite {
  name: string;
  error: string | null;
  expectations: { type: string; passed: boolean; detail: string; description?: string }[];
}

/** One suite for each scenario, with a case for its run and one for each expectation. */
export function junitOf(scenarios: Suite[]): string {
  const suites = scenarios.map(({ name, error, expectations }) => {
    const testCase = (title: string, inner: string): string =>
      `    <testcase classname="${escaped(name)}" name="${escaped(title)}">${inner}</testcase>`;
    const cases = [
      testCase('the run completes', error === null ? '' : `<error message="${escaped(error)}"/>`),
      ...expectations.map(({ type, passed, detail, description }, at) =>
        testCase(
          `${at + 1}. ${description ?? type}`,
          passed ? '' : `<failure type="${escaped(type)}" message="${escaped(detail)}"/>`,
        ),
      ),
    ];
    const counts = `tests="${cases.length}" failures="${expectations.filter(({ passed }) => !passed).length}" errors="${error === null ? 0 : 1}"`;
    return [`  <testsuite name="${escaped(name)}" ${counts}>`, ...cases, '  </testsuite>'].join('\n');
  });
  return ['<?xml version="1.0" encoding="UTF-8"?>', '<testsuites>', ...suites, '</testsuites>', ''].join('\n');
}

/** XML has no way at all to hold most control characters, or half of a surrogate pair. */
function escaped(text: string): string {
  return printable(text)
    .replace(/[\p{Cs}\ufffe\uffff]/gu, '\ufffd')
    .replace(/[<>&"\n\t]/g, (character) => `&#${character.charCodeAt(0)};`);
}
