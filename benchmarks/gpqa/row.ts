import type { Json } from 'sim-agent';

const CHOICE_COLUMNS = ['Correct Answer', 'Incorrect Answer 1', 'Incorrect Answer 2', 'Incorrect Answer 3'] as const;

type Row = Record<(typeof CHOICE_COLUMNS)[number] | 'Record ID' | 'Question' | 'High-level domain', string>;

/** Many of the file's other columns give the answer away: its explanation, earlier drafts and reviews. */
export default function keepQuestion(row: Row): Json {
  return {
    id: row['Record ID'],
    domain: row['High-level domain'],
    question: row.Question.trim(),
    options: CHOICE_COLUMNS.map((column) => row[column]),
    answer: 0,
  };
}
