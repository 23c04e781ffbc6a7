import type { JSX } from 'preact';
import { plural } from '../../../base/text.js';
import type { Comparison } from '../../../records/scores/doubts.js';
import type { Section } from '../../../report/sections/section.js';
import { linkAfresh } from '../shared/address.js';
import { Alert, Table } from '../shared/widgets.js';

type ReportProps = {
  sections: Section[];
  hasTrials?: boolean;
  children?: (heading: Extract<Section, { kind: 'heading' }>) => JSX.Element;
};

/** Each part has an element of its own, so that parts keep their order while a running sweep's come and go. */
export function Report({ sections, hasTrials, children: showHeading }: ReportProps): JSX.Element {
  return (
    <div>
      {sections.map((section, at) => (
        <div key={at}>
          {section.kind === 'heading' && showHeading ? (
            showHeading(section)
          ) : (
            <SectionView section={section} hasTrials={hasTrials} />
          )}
        </div>
      ))}
    </div>
  );
}

/** The alerts stand in the page's head. */
export function dropAlerts(sections: Section[]): Section[] {
  return sections.filter(({ kind }) => kind !== 'alert');
}

/** One part of a report. With `hasTrials`, it links to the trials that it is about. */
function SectionView({ section, hasTrials = true }: { section: Section; hasTrials?: boolean }): JSX.Element {
  if (section.kind === 'heading') return <h3>{section.text}</h3>;
  if (section.kind === 'table') {
    const { head, rows, links } = section;
    const linked = rows.map((cells, row) =>
      cells.map((cell, at) => {
        const link = hasTrials && links?.[row]?.[at];
        return link ? (
          <a key={at} href={linkAfresh(link)} title={link.wrong && `The rows that ${link.wrong} got wrong`}>
            {cell}
          </a>
        ) : (
          cell
        );
      }),
    );
    return <Table head={head} rows={linked} plain={rows[0]} />;
  }
  if (section.kind === 'alert')
    return (
      <Alert>
        {section.text}{' '}
        {hasTrials && section.marks && (
          <a href={linkAfresh({ only: section.marks, scorer: section.scorer ?? null })}>See these trials.</a>
        )}
      </Alert>
    );
  return (
    <p class="lines">
      {section.text} {hasTrials && section.comparison && <Wins {...section.comparison} />}
    </p>
  );
}

function Wins({ baseline, variant, scorer, wins, losses }: Comparison): JSX.Element {
  const link = (rows: number, winner: string, side: string): JSX.Element | false =>
    rows > 0 && (
      <a class="wins" href={linkAfresh({ a: baseline, b: variant, scorer, wins: side })}>
        See the {plural(rows, 'row')} that {winner} wins.
      </a>
    );
  return (
    <>
      {link(wins, variant, 'b')} {link(losses, baseline, 'a')}
    </>
  );
}
