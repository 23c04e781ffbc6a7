import { asText, type Json, type JsonObject } from '../../base/json.js';
import { Pattern } from '../../base/pattern.js';
import type { Effects } from '../../effects/effects.js';
import type { Definition } from '../../kit/definition.js';
import { CATEGORIES, type Rule, SEVERITIES } from '../../kit/guard-rules.js';
import { readVerdict, type Verdict, verdictSchema } from '../../kit/json/verdict.js';
import { withPrompt } from '../../kit/prompt.js';
import type { Field } from '../../syntax/fields.js';

type Proposed = { tool: string; arguments: JsonObject };

export interface Guard {
  calls: number;
  /** Why the call is blocked, if it is. */
  objection(action: Proposed, context: JsonObject, effects: Effects): Promise<string | undefined>;
}

type Finding = { category: string; severity: string; what: string; pattern: Pattern };

const MEDIUM_FINDINGS_THAT_BLOCK = 3;

export function guardOf(field: Field, definition: Definition, names: string[]): Guard {
  const fields = field.fields('A guard');
  const defaults: Rule[] = fields.get('rules')?.choice(['default'])
    ? JSON.parse(definition.scope.texts.get('guardRules')())
    : [];
  const rules = [
    ...defaults.map(([category, severity, what, source]) => ({
      category,
      severity,
      what,
      pattern: new Pattern(source, 'i'),
    })),
    ...fields.each('rule').flatMap(readRule),
  ];
  const reviewField = fields.get('review');
  const review = reviewField && reviewOf(reviewField, definition, names);
  if (field.values.length === 0)
    field.error('This guard checks nothing. Give it (rules default), (rule …) or (review "…").');
  fields.finish();

  return {
    calls: review?.calls ?? 0,
    async objection(action, context, effects) {
      const text = asCommand(action);
      const findings = rules.filter(({ pattern }) => pattern.test(text));
      const [high, medium] = ['high', 'medium'].map((level) =>
        findings.filter(({ severity }) => severity === level),
      ) as [Finding[], Finding[]];
      const blocking = high.length > 0 ? high : medium.length >= MEDIUM_FINDINGS_THAT_BLOCK ? medium : [];
      return blocking.length > 0
        ? blocking.map(({ category, what }) => `${category}: ${what}`).join('; ')
        : review?.objection(action, context, effects);
    },
  };
}

function readRule(field: Field): Finding[] {
  if (field.values.length !== 3) return field.error('Write a rule as (rule CATEGORY SEVERITY "REGEX").') ?? [];
  const [category, severity, pattern] = [
    field.at(0).choice(CATEGORIES),
    field.at(1).choice(SEVERITIES),
    field.at(2).pattern('i'),
  ];
  return category && severity && pattern ? [{ category, severity, pattern, what: `it matches ${pattern.source}` }] : [];
}

function reviewOf(field: Field, definition: Definition, names: string[]): Guard {
  const template = definition.template(field.at(0), [...names, 'action']);
  const options = field.fields('(review …)', 1);
  const call = definition.jsonCall<Verdict>(verdictSchema(['ok', 'fail']), definition.model(options.get('model')));
  options.finish();
  const request = definition.scope.texts.get('gateVerdict')();
  return {
    calls: call.calls,
    async objection(action, context, effects) {
      const asked = withPrompt(null, template.renderPrompt({ ...context, action }), request);
      const { status, critique } = readVerdict(await call.attempt(effects.step('review'), asked, action), 'fail');
      return status === 'ok' ? undefined : `REVIEW: ${critique ?? ''}`.trim();
    },
  };
}

/** Rules are written for shell lines, so every call is put as one. */
function asCommand({ tool, arguments: given }: Proposed): string {
  const texts = (value: Json): string[] =>
    typeof value === 'object' && value !== null ? Object.values(value).flatMap(texts) : [asText(value)];
  const line =
    tool === 'write_file' ? `write_file > ${given.path}\n${given.content}` : [tool, ...texts(given)].join(' ');
  return line.replaceAll('\\\n', ' ');
}
