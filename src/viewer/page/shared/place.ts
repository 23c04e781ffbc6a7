// Each entry of the history has its place: how far it was scrolled, and what was opened. Back and a reload return there.
import { createContext } from 'preact';
import { useContext, useState } from 'preact/hooks';
import { isLoading } from './source.js';

type Place = { scroll?: [page: number, dialog: number]; kept: Record<string, boolean | number> };

const STORAGE_KEY = 'sim-agent places';
const MOST_PLACES = 100;
/** What has loaded takes a moment to be drawn, and may ask for more. */
const QUIET_FRAMES = 10;

const places = new Map<string, Place>(JSON.parse(withStorage((storage) => storage.getItem(STORAGE_KEY)) ?? '[]'));
let place: Place = { kept: {} };
let restoring: Place | undefined;

history.scrollRestoration = 'manual';
addEventListener('pagehide', () => {
  leavePlace();
  withStorage((storage) => storage.setItem(STORAGE_KEY, JSON.stringify([...places].slice(-MOST_PLACES))));
});
for (const input of ['wheel', 'touchstart', 'pointerdown', 'keydown'])
  addEventListener(input, () => (restoring = undefined), { passive: true });

/** A browser may deny it to a file, which then only forgets its place. */
function withStorage<Value>(use: (storage: Storage) => Value): Value | undefined {
  try {
    return use(sessionStorage);
  } catch {
    return undefined;
  }
}

export function leavePlace(): void {
  if (restoring !== place) place.scroll = [scrollY, document.querySelector('dialog')?.scrollTop ?? 0];
  restoring = undefined;
}

/** Gives whether the current entry was visited before. A new one on the same page starts with the same things open. */
export function enterPlace(isSamePage: boolean): boolean {
  const id: string = history.state?.id ?? String(Math.random());
  const known = places.get(id);
  place = known ?? { kept: isSamePage ? { ...place.kept } : {} };
  places.set(id, place);
  history.replaceState({ ...history.state, id }, '');
  if (known) restoreScroll(known);
  else if (!isSamePage) scrollTo(0, 0);
  return known !== undefined;
}

function restoreScroll(wanted: Place): void {
  const [page, dialog] = wanted.scroll ?? [0, 0];
  let quiet = 0;
  const keepThere = (): void => {
    if (restoring !== wanted) return;
    scrollTo(0, page);
    document.querySelector('dialog')?.scrollTo(0, dialog);
    quiet = isLoading() ? 0 : quiet + 1;
    if (quiet < QUIET_FRAMES) requestAnimationFrame(keepThere);
    else restoring = undefined;
  };
  restoring = wanted;
  requestAnimationFrame(keepThere);
}

/** Sets apart the things of one name in different parts of a page. */
export const Scope = createContext('');

/** A state that belongs to the place. */
export function useKept(name: string, initial: boolean): [boolean, (value: boolean) => void];
export function useKept(name: string, initial: number): [number, (value: number) => void];
export function useKept<Value extends boolean | number>(name: string, initial: Value): [Value, (value: Value) => void] {
  const key = `${useContext(Scope)}/${name}`;
  const [, redraw] = useState({});
  const keep = (value: Value): void => {
    place.kept[key] = value;
    redraw({});
  };
  return [(place.kept[key] as Value | undefined) ?? initial, keep];
}
