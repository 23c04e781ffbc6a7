import { type JSX, render } from 'preact';
import type { Opening } from '../page-data.js';
import { makeFileSource } from './file-source.js';
import { RecordPage } from './record-page.js';
import { useNavigation } from './shared/address.js';
import { Source } from './shared/source.js';
import { Workbench } from './workbench/workbench.js';

const opening: Opening | null = JSON.parse(document.getElementById('opening')?.textContent ?? '');
const source = opening && makeFileSource(opening);

function Root(): JSX.Element {
  useNavigation();
  if (!opening || !source) return <Workbench />;
  return (
    <Source.Provider value={source}>
      <RecordPage opening={opening} />
    </Source.Provider>
  );
}

render(<Root />, document.querySelector('main') as HTMLElement);
