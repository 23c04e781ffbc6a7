import { Fragment, type JSX } from 'preact';
import { asText, type Json } from '../../../base/json.js';
import { clip, plural } from '../../../base/text.js';
import { readable } from '../../../records/readable.js';
import { rowPlot } from '../../../report/plots/row-plot.js';
import type { VoteView as Voters } from '../../../roles/vote.js';
import { linkTo } from '../shared/address.js';
import { Chart } from '../shared/figure.js';
import { Table } from '../shared/widgets.js';
import type { Activation } from './activation.js';

type Tally = { tally: { answer: Json; votes: number }[]; abstentions: number };

const PLOTTED_ANSWERS = 15;
/** The table has a longer answer whole. */
const PLOTTED_CHARACTERS = 300;

type Props = { step: Activation; findEarlier(agent: string): Activation | undefined };

export function VoteView({ step, findEarlier }: Props): JSX.Element {
  const { tally, abstentions } = step.details as Tally;
  const { voters = [], abstainers = [], winner } = (step.view ?? {}) as Partial<Voters>;
  const names = new Set([...voters.flat(), ...abstainers].map((voter) => voter.split(' ')[0] as string));
  const authors = new Map(
    [...names].map((name) => {
      const author = findEarlier(name);
      return [name, author && { ...author, ballots: listBallotKeys(author) }];
    }),
  );
  const showVoters = (own: string[]): JSX.Element[] =>
    own.map((voter, at) => {
      const [name = '', number] = voter.split(' ');
      const author = authors.get(name);
      const call = author?.ballots[Number(number) - 1];
      const text = author && call ? `${name} ${call.slice(author.key.length + 1)}` : voter;
      return (
        <Fragment key={at}>
          {at > 0 && ', '}
          {author?.number === undefined ? (
            text
          ) : (
            <a href={linkTo({ step: author.number, call: call ?? author.key })}>{text}</a>
          )}
        </Fragment>
      );
    });
  const tied = tally.filter(({ votes }) => votes === tally[0]?.votes).length;
  const bars = tally.slice(0, PLOTTED_ANSWERS).map(({ answer, votes }, at) => ({
    name: `${at === winner ? '★ ' : ''}${clip(asText(answer).replace(/\s+/g, ' '), PLOTTED_CHARACTERS)}`,
    value: votes,
    text: plural(votes, 'vote'),
    series: Number(at !== winner),
  }));
  const title = `Votes: ${step.key}`;
  const outcome = (at: number): string =>
    at === winner ? (tied > 1 ? '★ wins the tie' : '★ wins') : at < tied ? 'tied' : '';
  return (
    <>
      {bars.length > 0 && (
        <Chart plot={{ name: 'votes', title, draw: (width) => rowPlot(title, 'votes', bars, width, 'bar') }} />
      )}
      <Table
        head={['answer', 'votes', 'voters', 'outcome']}
        rows={[
          ...tally.map(({ answer, votes }, at) => [
            <span key="answer" class="lines">
              {readable(answer)}
            </span>,
            votes,
            showVoters(voters[at] ?? []),
            outcome(at),
          ]),
          [<i key="none">abstentions</i>, abstentions, showVoters(abstainers), ''],
        ]}
      />
    </>
  );
}

/** The key below which each member of its output was made. None, if the list came whole from one reply. */
function listBallotKeys({ key: own, output, effects }: Activation): string[] {
  const prefixes = new Set(
    effects.flatMap(({ key }) => key.split('/').map((_, at, steps) => steps.slice(0, at + 1).join('/'))),
  );
  const descend = (value: Json | undefined, key: string | undefined): (string | undefined)[] =>
    Array.isArray(value)
      ? value.flatMap((member, at) =>
          descend(
            member,
            [`${key}/item.${at}`, `${key}/sample.${at}`].find((each) => prefixes.has(each)),
          ),
        )
      : [key];
  const keys = descend(output, own);
  return keys.every((key) => key !== undefined) ? keys : [];
}
