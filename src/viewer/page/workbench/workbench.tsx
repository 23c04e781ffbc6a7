import type { JSX } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import { RecordPage } from '../record-page.js';
import { linkToPage, namePage, readAddress } from '../shared/address.js';
import { Source } from '../shared/source.js';
import { Alert } from '../shared/widgets.js';
import { Labelling } from './labelling.js';
import { makeServerSource, useFollowed } from './server-source.js';
import { Studies } from './studies.js';

export function Workbench(): JSX.Element {
  const address = readAddress();
  const [record, label, page] = [address.get('record'), address.get('label'), namePage()];
  const records = [...address].filter(([key]) => key === 'record' || key === 'other');
  const top = useRef<HTMLElement>(null);
  // The link that had the focus is gone, and the keyboard should start from the top of the new page.
  useLayoutEffect(() => top.current?.focus({ preventScroll: true }), [page]);
  return (
    <>
      <nav class="crumbs" aria-label="Workbench" ref={top} tabIndex={-1}>
        <a href={linkToPage({})}>All studies</a>
        {record !== null && label !== null && <a href={linkToPage({ record })}>{record}</a>}
      </nav>
      {record === null ? (
        <Studies />
      ) : label === null ? (
        <FollowedRecord key={page} records={records} />
      ) : (
        <Source.Provider key={page} value={makeServerSource(records)}>
          <Labelling scorer={label} />
        </Source.Provider>
      )}
    </>
  );
}

function FollowedRecord({ records }: { records: string[][] }): JSX.Element {
  const { value: opening, version, error } = useFollowed('opening', records);
  const source = useMemo(() => makeServerSource(records, version), [version]);
  return (
    <Source.Provider value={source}>
      {error && <Alert>{error}</Alert>}
      {opening ? <RecordPage opening={opening} /> : !error && <p class="muted">Reading the record…</p>}
    </Source.Provider>
  );
}
