import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { printable } from '../../../base/text.js';
import { type Plot, SAVED_WIDTH } from '../../../report/plots/report-plots.js';

export function Chart({ plot }: { plot: Plot }): JSX.Element {
  const frame = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const holder = frame.current as HTMLDivElement;
    const draw = (): void => {
      const svg = plot.draw(Math.max(240, Math.min(holder.clientWidth, SAVED_WIDTH)));
      holder.replaceChildren(new DOMParser().parseFromString(svg, 'image/svg+xml').documentElement);
    };
    draw();
    addEventListener('resize', draw);
    return () => removeEventListener('resize', draw);
  }, [plot]);
  return (
    <figure>
      <div ref={frame} class="plot" />
      <SaveButton name={plot.title} svg={() => plot.draw(SAVED_WIDTH)} />
    </figure>
  );
}

export function SaveButton({ name, svg }: { name: string; svg: () => string }): JSX.Element {
  const save = (): void => {
    // XML cannot hold control characters.
    const href = URL.createObjectURL(new Blob([printable(svg())], { type: 'image/svg+xml' }));
    const download = `${name.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, '-')}.svg`;
    Object.assign(document.createElement('a'), { href, download }).click();
  };
  return (
    <button type="button" class="small" onClick={save} aria-label={`Save as SVG: ${name}`}>
      Save as SVG
    </button>
  );
}
