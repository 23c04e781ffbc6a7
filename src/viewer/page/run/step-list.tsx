import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { clip } from '../../../base/text.js';
import type { RunTrace, TraceStep } from '../../../report/traces/trace.js';
import { linkTo } from '../shared/address.js';
import { Badge } from '../shared/widgets.js';
import { endingText, Reuse } from './step-view.js';

const PAGE = 100;

/** The page of steps that has the current one. */
export function StepList({
  trace,
  places,
  current,
}: {
  trace: RunTrace;
  places: number[];
  current: number;
}): JSX.Element {
  const list = useRef<HTMLOListElement>(null);
  const first = Math.floor(Math.max(0, places.indexOf(current)) / PAGE) * PAGE;
  useLayoutEffect(() => {
    const item = list.current?.querySelector<HTMLElement>('[aria-current="true"]');
    if (item) list.current?.scrollTo(0, item.offsetTop - 80);
  }, [current]);
  const jump = (label: string, place: number | undefined): JSX.Element | false =>
    place !== undefined && (
      <li>
        <a href={linkTo({ step: place + 1, call: null })}>{label}</a>
      </li>
    );
  return (
    <ol class="steps" ref={list}>
      {jump('Earlier steps…', places[first - 1])}
      {places.slice(first, first + PAGE).map((place) => {
        const step = trace.steps[place] as TraceStep;
        return (
          <li key={place}>
            <a href={linkTo({ step: place + 1, call: null })} aria-current={place === current}>
              <span class="muted">{place + 1}</span> <b>{step.agent}</b>
              {step.round !== undefined && `, round ${step.round}`} <Reuse effects={step.effects} />{' '}
              {step.effects.some(({ written }) => written) && <Badge tone="warn">written by a person</Badge>}{' '}
              <span class="muted">{step.percept ? clip(step.percept.text, 60) : endingText(step)}</span>
            </a>
          </li>
        );
      })}
      {jump('Later steps…', places[first + PAGE])}
      {jump('The last step', places.length > first + PAGE ? places.at(-1) : undefined)}
    </ol>
  );
}
