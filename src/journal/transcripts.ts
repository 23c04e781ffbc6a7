import { join } from 'node:path';
import fse from 'fs-extra';
import type { JsonObject } from '../base/json.js';
import type { Event } from './events.js';
import { FileBatches } from './file-batches.js';
import { Key } from './key.js';
import { promptText, Requests, replyText } from './requests.js';

/** Writes `agents/NAME/001_prompt.txt` and its like, for each model call. */
export class Transcripts {
  private readonly requests = new Requests();
  private readonly callsByAgent = new Map<string, number>();
  private readonly files = new FileBatches();

  constructor(private readonly folder: string) {}

  add(event: Event): void {
    this.requests.add(event);
    if (event.type !== 'outcome' || event.kind !== 'model') return;
    const agent = Key.parse(event.key).agent.replace(/[^\p{L}\p{M}\p{N}_-]/gu, '_');
    const call = (this.callsByAgent.get(agent) ?? 0) + 1;
    this.callsByAgent.set(agent, call);
    const folder = join(this.folder, 'agents', agent);
    if (call === 1) fse.ensureDirSync(folder);
    const stem = `${folder}/${String(call).padStart(3, '0')}`;
    const { thinking } = event.value as JsonObject;
    this.files.add(
      [`${stem}_prompt.txt`, promptText(this.requests.newMessages(event.request))],
      [`${stem}_output.txt`, replyText(event.value)],
    );
    if (thinking) this.files.add([`${stem}_thinking.txt`, String(thinking)]);
  }

  flush(): void {
    this.files.flush();
  }

  close(): void {
    this.files.close();
  }
}
