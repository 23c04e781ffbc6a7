// Each line or span of these formats repeats its whole conversation, so their time is held to their size.
import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { SimAgent } from '../dist/index.js';
import { BIN, here, inScratch, report, timeMs } from './measure.mjs';

function exported(format, calls) {
  return inScratch(async (dir) => {
    const plan = here('loop/conversation.sexpr');
    const { journal } = await new SimAgent({ plan, params: { calls }, journalDir: dir, transcripts: false }).run();
    const out = join(dir, 'exported');
    const ms = await timeMs(() =>
      execFileSync(process.execPath, [BIN, 'export', journal, '--format', format, '--out', out]),
    );
    return { ms, bytes: statSync(out).size };
  });
}

export default async function measure() {
  for (const format of ['chat', 'otel']) {
    const [small, large] = [await exported(format, 100), await exported(format, 1000)];
    const [time, size] = [large.ms / small.ms, large.bytes / small.bytes];
    const detail = `${time.toFixed(0)} times the time, for ${size.toFixed(0)} times the bytes`;
    report(`${format}: time for each byte at 1,000 turns, against 100`, time / size, { atMost: 1 }, detail);
  }
}
