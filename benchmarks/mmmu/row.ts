import type { Json } from 'sim-agent';

/** An id is like `validation_Art_Theory_12`, and no column has the subject. */
export default function addSubject(row: Record<string, Json> & { id: string }): Json {
  return { ...row, subject: row.id.split('_').slice(1, -1).join(' ') };
}
