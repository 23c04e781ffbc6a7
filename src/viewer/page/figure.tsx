import { type PlotOptions, plot } from '@observablehq/plot';
import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { printable } from '../../base/text.js';

/** Readable on both white and black, so that a saved plot needs no other. */
export const INKS = ['#2f7fd6', '#d9730d', '#1a9b78', '#c2569c', '#8a72d9', '#8f8a1f'];

export function Chart({ title, options }: { title: string; options: (width: number) => PlotOptions }): JSX.Element {
  const frame = useRef<HTMLDivElement>(null);
  // The page's data never changes, so a plot is drawn again only for another title or width.
  useLayoutEffect(() => {
    const holder = frame.current as HTMLDivElement;
    const draw = (): void => {
      const width = Math.max(300, holder.clientWidth);
      holder.replaceChildren(plot({ width, style: { fontSize: '12px' }, ariaLabel: title, ...options(width) }));
    };
    draw();
    addEventListener('resize', draw);
    return () => removeEventListener('resize', draw);
  }, [title]);
  return (
    <figure>
      <figcaption>
        {title} <SaveButton name={title} holder={frame} />
      </figcaption>
      <div ref={frame} class="plot" />
    </figure>
  );
}

export function SaveButton({ name, holder }: { name: string; holder: { current: HTMLElement | null } }): JSX.Element {
  const save = (): void => {
    // XML cannot hold control characters.
    const svg = printable(new XMLSerializer().serializeToString(holder.current?.querySelector('svg') as SVGElement));
    const href = URL.createObjectURL(new Blob([svg], { type: 'image/svg+xml' }));
    Object.assign(document.createElement('a'), {
      href,
      download: `${name.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, '-')}.svg`,
    }).click();
  };
  return (
    <button type="button" onClick={save} aria-label={`Save as SVG: ${name}`}>
      Save as SVG
    </button>
  );
}
