import type { JSX } from 'preact';
import { plural } from '../../../base/text.js';
import type { RunTrace } from '../../../report/traces/trace.js';
import { Patch } from '../shared/text.js';
import { Fold } from '../shared/widgets.js';

const MAX_LINES = 2000;

/** What the agents left in their environment. */
export function EnvironmentView({ left }: { left: RunTrace['environment'] }): JSX.Element | null {
  if (!left) return null;
  const { changed, diff, isWhole, running, image } = left;
  const lines = diff.split('\n', MAX_LINES + 1);
  const notes = [
    lines.length > MAX_LINES &&
      `These are the first ${MAX_LINES} lines. "sim-agent export TRIAL --files DIR" prints all.`,
    image && `Image ${image.slice(0, 19)}.`,
    running.length > 0 && `Still running at the end: ${running.join(', ')}.`,
    !isWhole && 'The record could not keep all that was left.',
  ];
  return (
    <section class="environment">
      <Fold title={`The environment: ${plural(changed.length, 'change')}`} open={changed.length > 0}>
        {() => (
          <>
            <p class="muted">{notes.filter(Boolean).join(' ')}</p>
            {diff !== '' && <Patch text={lines.slice(0, MAX_LINES).join('\n')} />}
          </>
        )}
      </Fold>
    </section>
  );
}
