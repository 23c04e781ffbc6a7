import { render } from 'preact';
import type { Opening } from '../page-data.js';
import { PairPage } from './pair-page.js';
import { RunPage } from './run-page.js';
import { SweepPage } from './sweep-page.js';

const opening: Opening = JSON.parse(document.getElementById('opening')?.textContent ?? '');

document.title = `${opening.kind === 'pair' ? 'Two runs' : opening.kind === 'run' ? opening.run.title : opening.title} · sim-agent`;
render(
  opening.kind === 'run' ? (
    <RunPage run={opening.run} />
  ) : opening.kind === 'pair' ? (
    <PairPage {...opening} />
  ) : (
    <SweepPage {...opening} />
  ),
  document.querySelector('main') as HTMLElement,
);
