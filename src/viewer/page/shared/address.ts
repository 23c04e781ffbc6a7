// What is selected lives in the address, so that any view can be linked to.
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { enterPlace, leavePlace } from './place.js';

export type Changes = Record<string, string | number | null>;

/** These say which page it is. All other keys are that page's own. */
const PAGE_KEYS = ['record', 'other', 'label'];

/** How the address came to be what it is. Only a link that was followed moves the view. */
let visit = { wasFollowed: !enterPlace(false) };
let redraw = (): void => {};

export function readAddress(): URLSearchParams {
  return new URLSearchParams(location.hash.slice(1));
}

export function namePage(address = readAddress()): string {
  return JSON.stringify(PAGE_KEYS.map((key) => address.get(key)));
}

/** For the root of the page, which is drawn again whenever the address changes. */
export function useNavigation(): void {
  const [, setVisit] = useState(visit);
  useLayoutEffect(() => {
    redraw = () => setVisit(visit);
    addEventListener('popstate', () => {
      leavePlace();
      arrive(!enterPlace(false));
    });
    // The browser would do nothing for a link to the address that it is at.
    addEventListener('click', (event) => {
      const link = event.target instanceof Element ? event.target.closest('a[href^="#"]') : null;
      if (!link || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
      event.preventDefault();
      move(link.getAttribute('href') as string, true, link.hasAttribute('data-replaces'));
    });
  }, []);
}

/** Calls `show` once for each link that is followed, as soon as what it leads to is there. */
export function useArrival(isReady: boolean, show: () => void): void {
  const handled = useRef<typeof visit>();
  useLayoutEffect(() => {
    if (!isReady || !visit.wasFollowed || handled.current === visit) return;
    handled.current = visit;
    show();
  });
}

export function linkTo(changes: Changes, address = readAddress()): string {
  for (const [name, value] of Object.entries(changes)) {
    if (value === null) address.delete(name);
    else address.set(name, String(value));
  }
  address.delete('all');
  // A bare # would scroll to the top.
  return `#${address.toString() || 'all'}`;
}

/** On the same page, with nothing else selected. */
export function linkAfresh(keys: Changes): string {
  return linkTo(keys, new URLSearchParams([...readAddress()].filter(([key]) => PAGE_KEYS.includes(key))));
}

export function linkToPage(keys: Changes): string {
  return linkTo(keys, new URLSearchParams());
}

/** As if by a link. */
export function goTo(changes: Changes): void {
  move(linkTo(changes), true, false);
}

/** For a control, which leaves the view where it is. */
export function adjustAddress(changes: Changes): void {
  move(linkTo(changes), false, false);
}

/** For what changes with every key that is typed, which Back should not go through. */
export function replaceAddress(changes: Changes): void {
  move(linkTo(changes), false, true);
}

/** Takes keys out of the address. If the last step only added them, it undoes that step, so that Back goes further. */
export function takeBack(...keys: string[]): void {
  const link = linkTo(Object.fromEntries(keys.map((key) => [key, null])));
  if (history.state?.from === link) history.back();
  else move(link, false, true);
}

function move(link: string, wasFollowed: boolean, replaces: boolean): void {
  const [from, page] = [linkTo({}), namePage()];
  if (replaces || link === from) history.replaceState(history.state, '', link);
  else {
    leavePlace();
    history.pushState({ from }, '', link);
    enterPlace(namePage() === page);
  }
  arrive(wasFollowed);
}

function arrive(wasFollowed: boolean): void {
  visit = { wasFollowed };
  redraw();
}
