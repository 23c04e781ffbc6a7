import { render } from 'preact';
import type { Opening } from '../page-data.js';
import { OptimizePage } from './optimize-page.js';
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
  ) : opening.kind === 'optimize' ? (
    <OptimizePage {...opening} />
  ) : (
    <SweepPage {...opening} />
  ),
  document.querySelector('main') as HTMLElement,
);
