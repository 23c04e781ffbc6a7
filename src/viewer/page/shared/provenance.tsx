import type { ComponentChildren, JSX } from 'preact';
import { useContext } from 'preact/hooks';
import type { Provenance } from '../../page-data.js';
import { linkToPage } from './address.js';
import { Source } from './source.js';

/** In a file, which has no other record, it is only the path. */
export function RecordLink({ path }: { path: string }): JSX.Element {
  return useContext(Source).isWorkbench ? <a href={linkToPage({ record: path })}>{path}</a> : <span>{path}</span>;
}

export function Tags({ tags }: { tags: string[] }): JSX.Element {
  return (
    <>
      {tags.map((tag) => (
        <span key={tag} class="badge tag">
          {tag}
        </span>
      ))}
    </>
  );
}

/** Where a record lies and comes from, and what its maker said of it. The children go on its first line. */
export function Origin({ of, children }: { of: Provenance; children?: ComponentChildren }): JSX.Element {
  const { journal, parent, tags, note } = of;
  return (
    <>
      {(tags.length > 0 || note) && (
        <p class="lines">
          <Tags tags={tags} /> {note}
        </p>
      )}
      <p class="muted origin">
        {journal}
        {parent !== null && (
          <>
            {' '}
            · parent <RecordLink path={parent} />
          </>
        )}
        {children}
      </p>
    </>
  );
}
