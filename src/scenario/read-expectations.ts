import { keyword } from '../syntax/form.js';
import { EXPECTATIONS, type Expectation, type ExpectationType } from './expectations.js';
import { meantBy, type YamlNode } from './yaml-node.js';

/** What a file expects. `unchecked` names what it asks for that nothing here can check. */
export type Expected = { expectations: Expectation[]; unchecked?: string[] };

export const NO_COUNTERPART = 'sim-agent has no counterpart for it.';

/** Maxim's other names for a parameter. */
const ALIASES: Record<string, string> = {
  p50_max_ms: 'p50_max',
  p95_max_ms: 'p95_max',
  min: 'min_count',
  max: 'max_count',
};
const MAXIM_ONLY = ['min-tier'];
/** Keys that describe an expectation, and set no condition. */
const REMARK =
  /^(type|params|description|name|id|title|label|notes?|comments?|why|tags?|weight|category|x[-_].*|_.*)$/i;

export function leaveUnchecked({ unchecked }: Required<Expected>, node: YamlNode, name: string, why: string): void {
  unchecked.push(name);
  node.warn(`"${name}" is not checked. ${why}`);
}

/** The keys of a file that were meant to hold its expectations, but have another name. */
export function misplacedExpectations(root: YamlNode): string[] {
  if (root.get('expectations')) return [];
  return root.entries().flatMap(([key, node]) => {
    const isNear = /^(expect$|expects|expected$|assert|checks?$)/i.test(key);
    if (isNear) node.warn(`"${key}" is ignored, so nothing is checked. Did you mean "expectations"?`);
    return node.value !== null && (isNear || meantBy(key, ['expectations'])) ? [key] : [];
  });
}

export function readExpectations(root: YamlNode): Required<Expected> {
  const expected: Required<Expected> = { expectations: [], unchecked: misplacedExpectations(root) };
  for (const node of root.get('expectations')?.list() ?? []) {
    const type = node.require('type').choice(Object.keys(EXPECTATIONS));
    const kinds = EXPECTATIONS[type]?.params ?? {};
    const fault = faultIn(node, type, Object.keys(kinds), expected);
    const params = readParams(node, kinds);
    if (!fault && type.endsWith('_range') && Object.keys(params).length === 0)
      leaveUnchecked(expected, node, type, 'Give it a min or a max.');
    else
      expected.expectations.push({
        type,
        description: node.get('description')?.text() ?? null,
        params,
        ...(fault && { fault }),
      });
  }
  return expected;
}

/** A condition that was ignored would let the expectation pass for nothing. */
function faultIn(node: YamlNode, type: string, names: string[], expected: Required<Expected>): string | undefined {
  const known = [...names, ...names.flatMap((name) => ALIASES[name] ?? [])].map(keyword);
  let fault: string | undefined;
  for (const [typed, value] of [...node.entries(), ...(node.get('params')?.entries() ?? [])]) {
    const key = typed.trim();
    if (value.value === null || REMARK.test(key) || known.includes(keyword(key))) continue;
    if (MAXIM_ONLY.includes(keyword(key))) {
      leaveUnchecked(expected, value, `${type}.${key}`, NO_COUNTERPART);
      continue;
    }
    const meant = meantBy(key, [...names, 'params']);
    const cure = meant ? `Did you mean "${meant}"?` : `The parameters of ${type} are: ${names.join(', ')}.`;
    value.warn(`"${key}" is ignored. ${cure} Until that is mended, this expectation fails.`);
    fault ??= `"${key}" is no parameter of ${type}, so this could not be checked`;
  }
  return fault;
}

function readParams(node: YamlNode, kinds: ExpectationType['params']): Expectation['params'] {
  const nested = node.get('params');
  const given = (name = ''): YamlNode | undefined => nested?.get(name) ?? node.get(name);
  const params = Object.entries(kinds).flatMap(([name, kind]): [string, string | number][] => {
    const value = given(name) ?? given(ALIASES[name]) ?? (kind.endsWith('!') ? node.require(name) : undefined);
    return value ? [[name, valueOfKind(value, kind.replace('!', ''))]] : [];
  });
  return Object.fromEntries(params);
}

function valueOfKind(node: YamlNode, kind: string): string | number {
  if (kind === 'number') return node.number();
  if (kind === 'share') return node.number(0, 1);
  if (kind === 'valence') return node.choice(['positive', 'negative', 'neutral']);
  return kind === 'pattern' ? node.pattern() : node.text();
}

/** What a percept's metadata expects of its own turn. `percept` is its place, from 1. */
export function readTurnExpectations(node: YamlNode, percept: number): Expectation[] {
  return Object.entries({ expected_recall: 'says', expected_tool: 'tool' }).flatMap(([type, param]) =>
    (node.get('metadata')?.get(type)?.items() ?? []).map((value) => ({
      type,
      description: null,
      params: { percept, [param]: value.text() },
    })),
  );
}
