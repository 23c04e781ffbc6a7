import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../../../base/errors.js';
import { plural } from '../../../base/text.js';
import { describeRefused, type Typing, typeKey } from '../../../labelling/typed-keys.js';
import type { LabelDraw, LabelItem } from '../../page-data.js';
import { adjustAddress, readAddress } from '../shared/address.js';
import { useAnswer } from '../shared/source.js';
import { Passage } from '../shared/text.js';
import { Alert, useTitle } from '../shared/widgets.js';
import { postLabel } from './server-source.js';

export function Labelling({ scorer }: { scorer: string }): JSX.Element {
  useTitle(`Labels for ${scorer}`);
  const count = readAddress().get('count');
  const {
    value: draw,
    error,
    isStale,
  } = useAnswer('labels', [['label', scorer], ...(count === null ? [] : [['count', count]])]);
  return (
    <>
      <h1>Labels for {scorer}</h1>
      {error && <Alert>{error}</Alert>}
      {draw && !isStale ? <Sheet key={draw.sheet} draw={draw} /> : !error && <p class="muted">Drawing the rows…</p>}
      <label class="controls">
        <span>Rows to draw in all</span>
        <input
          type="number"
          min="1"
          defaultValue={count ?? ''}
          placeholder={String(draw?.rows ?? '')}
          onChange={({ currentTarget }) => adjustAddress({ count: currentTarget.value || null })}
        />
      </label>
    </>
  );
}

/** Each label is saved at once. A rubric's takes a key for each criterion. */
function Sheet({ draw }: { draw: LabelDraw }): JSX.Element {
  const { sheet, file, intro, nextStep, outputs, open } = draw;
  // Keys may come faster than the page is drawn, so this is no state.
  const turn = useRef({
    at: 0,
    keys: [] as string[],
    typing: { typed: '' } as Typing,
    saving: Promise.resolve(),
  }).current;
  const [, redraw] = useState({});
  const [saved, setSaved] = useState(new Set<number>());
  const [problem, setProblem] = useState<string>();
  const done = outputs - open.length;

  const save = ({ place }: LabelItem, keys: string[]): void => {
    // After a failure, no later label may be saved either: a gap would end the random draw there.
    turn.saving = turn.saving.then(() => postLabel({ sheet, place, keys }));
    turn.saving.then(
      () => setSaved((places) => new Set(places).add(place)),
      (error: unknown) => setProblem(messageOf(error)),
    );
  };
  const press = (key: string): void => {
    const item = open[turn.at];
    turn.typing = { typed: '' };
    if (key === 'b') [turn.at, turn.keys] = [turn.keys.length > 0 ? turn.at : Math.max(0, turn.at - 1), []];
    else if (!item?.keys.includes(key)) return;
    else if (turn.keys.push(key) >= item.criteria.length) {
      save(item, turn.keys);
      [turn.at, turn.keys] = [turn.at + 1, []];
      scrollTo(0, 0);
    }
    redraw({});
  };
  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      const { key, target, repeat, altKey, ctrlKey, metaKey } = event;
      if (target instanceof HTMLInputElement || repeat || altKey || ctrlKey || metaKey) return;
      const { keys = [], texts = [] } = open[turn.at] ?? {};
      // Enter and the space bar would also press a button that has the focus.
      if (turn.typing.typed !== '' && (key === 'Enter' || key === ' ')) event.preventDefault();
      turn.typing = typeKey(turn.typing.typed, key, [...keys, 'b'], texts.length > 1);
      if (turn.typing.chosen === undefined) redraw({});
      else press(turn.typing.chosen);
    };
    if (!problem) addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, [problem]);

  const item = open[turn.at];
  const button = (key: string): JSX.Element => (
    <button key={key} type="button" onClick={() => press(key)}>
      {key}
    </button>
  );
  return (
    <>
      <p class="muted lines">{intro}</p>
      <p id="saved" aria-live="polite">
        <code>{file}</code> has labels for {done + saved.size} of {plural(outputs, 'output')}.
      </p>
      {problem && <Alert>{problem} To go on from the last label that was saved, reload the page.</Alert>}
      {!problem &&
        (item ? (
          <ItemView key={item.place} item={item} title={`Output ${done + turn.at + 1} of ${outputs}`} />
        ) : (
          <p id="next-step">{nextStep}</p>
        ))}
      {!problem && open.length > 0 && (
        <div class="keys">
          {item && item.criteria.length > 0 && (
            <Passage label="Is this true of it?" value={item.criteria[turn.keys.length]} />
          )}
          <div class="controls">
            {[...(item?.keys ?? []), 'b'].map(button)}
            <span>{item ? `${item.help}; b back` : 'b back'}</span>
            <span id="typed" aria-live="polite">
              {turn.typing.typed && `Typed: ${turn.typing.typed} (Enter or Backspace)`}
              {turn.typing.refused && describeRefused(turn.typing.refused)}
            </span>
          </div>
        </div>
      )}
    </>
  );
}

function ItemView({ item: { question, files, gold, texts }, title }: { item: LabelItem; title: string }): JSX.Element {
  return (
    <section id="item">
      <h2>{title}</h2>
      <Passage label="Question" value={question} files={files} />
      {gold !== '' && <Passage label="Gold" value={gold} />}
      <div class="pair">
        {texts.map((text, at) => (
          <Passage key={at} label={texts.length > 1 ? `Output ${at + 1}` : 'Output'} value={text} kind="reply" />
        ))}
      </div>
    </section>
  );
}
