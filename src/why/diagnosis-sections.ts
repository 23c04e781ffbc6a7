import { relative } from 'node:path';
import { shellWord } from '../base/shell.js';
import { clip, plural } from '../base/text.js';
import { figure } from '../report/figures.js';
import type { Section, Table } from '../report/sections/section.js';
import type { Diagnosis } from './diagnosis-types.js';
import type { LossKind } from './losses.js';

const ROWS_CHARACTERS = 40;

const KINDS: Record<LossKind, string> = {
  never_right: 'never right',
  spoiled: 'right, then spoiled',
  rejected_right: 'rejected while right',
  passed_wrong: 'passed while wrong',
  outvoted: 'outvoted',
  unused: 'right, but not used',
  cut_off: 'cut off',
  unparsed: 'unparsed',
  failed: 'the run failed',
  unknown: 'not known',
};

export function diagnosisSections(diagnosis: Diagnosis): Section[] {
  const { journal, scorer, variants, failures, warnings } = diagnosis;
  // A rescoring's trials are its sweep's, which has other scorers.
  const first = failures.find(({ example }) => !relative(journal, example).startsWith('..'));
  return [
    ...warnings.map((text): Section => ({ kind: 'alert', text })),
    ...variants.flatMap((variant) => describeVariant(diagnosis, variant)),
    ...(first
      ? [
          {
            kind: 'text' as const,
            text: `To find by reruns the call that lost one trial: sim-agent why ${shellWord(first.example)} --scorer ${shellWord(scorer)}`,
          },
        ]
      : []),
  ];
}

function describeVariant(
  { scorer, failures, gates, routes }: Diagnosis,
  { name, trials, failed }: Diagnosis['variants'][number],
): Section[] {
  const isOwn = ({ variant }: { variant: string }): boolean => variant === name;
  const hasUnknown = gates.filter(isOwn).some(({ unknown }) => unknown > 0);
  const tables: Table[] = [
    {
      kind: 'table',
      head: ['where the answer was lost', 'agent', 'trials', 'rows'],
      rows: failures
        .filter(isOwn)
        .map((each) => [KINDS[each.kind], each.agent ?? '', each.trials, clip(each.rows.join(', '), ROWS_CHARACTERS)]),
    },
    {
      kind: 'table',
      head: [
        'gate',
        'passed right',
        'passed wrong',
        'rejected right',
        'rejected wrong',
        ...(hasUnknown ? ['not known'] : []),
      ],
      rows: gates
        .filter(isOwn)
        .map((each) => [
          each.agent,
          each.passedRight,
          each.passedWrong,
          each.rejectedRight,
          each.rejectedWrong,
          ...(hasUnknown ? [each.unknown] : []),
        ]),
    },
    {
      kind: 'table',
      head: ['agent', 'route', 'trials', 'share', 'mean score'],
      rows: routes
        .filter(isOwn)
        .map((each) => [each.agent, each.route, each.trials, figure(each.share), figure(each.score)]),
    },
  ];
  return [
    { kind: 'heading', text: `${name}: ${scorer} failed ${failed} of ${plural(trials, 'trial')}` },
    ...tables.filter(({ rows }) => rows.length > 0),
    ...routes.filter(isOwn).flatMap(explainForced),
  ];
}

/** Without this, a gate would seem to have taken `on-ok` more often than it passed a draft. */
function explainForced({ agent, route, trials, forced }: Diagnosis['routes'][number]): Section[] {
  if (forced === 0) return [];
  const text = `${agent} took ${route} in ${plural(trials, 'trial')}. In ${forced} of them, max_pingpong forced it to pass on a draft that the table of gates counts as rejected.`;
  return [{ kind: 'text', text }];
}
