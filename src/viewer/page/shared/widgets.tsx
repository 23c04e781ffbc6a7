import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import { useKept } from './place.js';

type Tone = 'good' | 'bad' | 'warn';

const SIGNS: Record<Tone, string> = { good: '✓', bad: '✗', warn: '!' };

/** Its sign and its word say all that its colour does. */
export function Badge({ tone, children }: { tone: Tone; children: ComponentChildren }): JSX.Element {
  return (
    <span class={`badge ${tone}`}>
      <span aria-hidden="true">{SIGNS[tone]}</span> {children}
    </span>
  );
}

export function StatusBadge({ status, reason }: { status: string; reason?: string | null }): JSX.Element {
  if (status.startsWith('running')) return <span class="badge live">{status}</span>;
  const tone = status === 'completed' ? 'good' : status === 'failed' ? 'bad' : 'warn';
  return (
    <Badge tone={tone}>
      {status}
      {reason && !['unfinished', status].includes(reason) && ` (${reason})`}
    </Badge>
  );
}

export function Alert({ children }: { children: ComponentChildren }): JSX.Element {
  return (
    <p class="alert" role="alert">
      {children}
    </p>
  );
}

export function Figures({ of }: { of: Record<string, string | number> }): JSX.Element {
  return (
    <dl class="figures">
      {Object.entries(of).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{typeof value === 'number' ? value.toLocaleString('en') : value}</dd>
        </div>
      ))}
    </dl>
  );
}

type TableProps = { head: string[]; rows: ComponentChildren[][]; plain?: ComponentChildren[]; batch?: number };

/** `plain` is the first row without its links, by which a column of numbers is known. */
export function Table({ head, rows, plain = rows[0], batch = 100 }: TableProps): JSX.Element {
  const [shown, more] = useFirst(rows, batch, head.join());
  const kind = (column: number): string => (typeof plain?.[column] === 'number' ? 'number' : '');
  return (
    <div class="scrolls">
      <table>
        <thead>
          <tr>
            {head.map((name, at) => (
              <th key={at} scope="col" class={kind(at)}>
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {shown.map((cells, row) => (
            <tr key={row}>
              {cells.map((cell, at) => (
                <td key={at} class={kind(at)} data-label={head[at]}>
                  {cell}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </div>
  );
}

/** The start of a list that may be very long, and a button for more of it. */
export function useFirst<Item>(items: Item[], batch: number, name: string): [Item[], JSX.Element | false] {
  const [kept, setCount] = useKept(`more ${name}`, batch);
  const count = Math.max(kept, batch);
  const left = items.length - count;
  return [
    items.slice(0, count),
    left > 0 && (
      <button type="button" onClick={() => setCount(count * 2)}>
        Show more ({left.toLocaleString('en')} left)
      </button>
    ),
  ];
}

/** Draws what is inside only once it is open. It needs a `name` unless its title is a text. */
export function Fold({
  title,
  name = String(title),
  open = false,
  children,
}: {
  title: ComponentChildren;
  name?: string;
  open?: boolean;
  children: () => ComponentChildren;
}): JSX.Element {
  const [isOpen, setOpen] = useKept(name, open);
  return (
    <details
      open={isOpen}
      onToggle={({ currentTarget }) => currentTarget.open !== isOpen && setOpen(currentTarget.open)}
    >
      <summary>{title}</summary>
      {isOpen && children()}
    </details>
  );
}

/** A command to copy. One click selects it all. */
export function Command({ text }: { text: string }): JSX.Element {
  return <code class="command">sim-agent {text}</code>;
}

export function useTitle(title: string): void {
  useLayoutEffect(() => {
    document.title = `${title} · sim-agent`;
  }, [title]);
}

/** Scrolls there, unless it is in the upper half of the window already. */
export function bringIntoView(element: Element | null): void {
  const top = element?.getBoundingClientRect().top ?? 0;
  if (top < 0 || top > innerHeight / 2) element?.scrollIntoView();
}

/** Short, but never rounded to a whole number that it is not. */
export function scoreText(score: number): string {
  const short = Number(score.toPrecision(6));
  return String(Number.isInteger(short) || Math.abs(score) >= 1e5 ? score : short);
}
