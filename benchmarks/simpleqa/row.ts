import type { Json } from 'sim-agent';

/** `metadata` is a Python dictionary as text. Only its topic is kept, since its links may name the answer. */
export default function keepTopic({
  metadata,
  problem,
  answer,
}: Record<'metadata' | 'problem' | 'answer', string>): Json {
  return { topic: /'topic': '([^']*)'/.exec(metadata)?.[1] ?? 'unknown', problem, answer };
}
