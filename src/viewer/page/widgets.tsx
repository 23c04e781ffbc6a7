import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';

export type Tone = 'good' | 'bad' | 'warn';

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
  const tone = status === 'completed' ? 'good' : status === 'failed' ? 'bad' : 'warn';
  return (
    <Badge tone={tone}>
      {reason === 'unfinished' ? reason : status}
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

export function Table({ head, rows }: { head: string[]; rows: ComponentChildren[][] }): JSX.Element {
  const [shown, more] = useFirst(rows, 100);
  const kind = (column: number): string => (typeof rows[0]?.[column] === 'number' ? 'number' : '');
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
                <td key={at} class={kind(at)}>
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
export function useFirst<Item>(items: Item[], batch: number): [Item[], JSX.Element | false] {
  const [count, setCount] = useState(batch);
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

/** Draws what is inside only once it is open. */
export function Fold({
  title,
  open = false,
  children,
}: {
  title: ComponentChildren;
  open?: boolean;
  children: () => ComponentChildren;
}): JSX.Element {
  const [isOpen, setOpen] = useState(open);
  return (
    <details open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{title}</summary>
      {isOpen && children()}
    </details>
  );
}

/** Short, but never rounded to a whole number that it is not. */
export function scoreText(score: number): string {
  const short = Number(score.toPrecision(6));
  return String(Number.isInteger(short) || Math.abs(score) >= 1e5 ? score : short);
}
