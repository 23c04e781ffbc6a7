import type { JsonObject } from '../../base/json.js';
import type { Event } from '../events.js';
import { Key } from '../key.js';
import { isWritten, promptText, Requests, replyText } from './requests.js';

/** A file's path from its journal's folder, and its text. */
export type ViewFile = [path: string, text: string];

/** Gives `agents/NAME/001_prompt.txt` and its like, for each model call. */
export class Transcripts {
  private readonly requests = new Requests();
  private readonly callsByAgent = new Map<string, number>();

  render(event: Event): ViewFile[] {
    this.requests.add(event);
    if (event.type !== 'outcome' || event.kind !== 'model') return [];
    const agent = Key.parse(event.key).agent.replace(/[^\p{L}\p{M}\p{N}_-]/gu, '_');
    const call = (this.callsByAgent.get(agent) ?? 0) + 1;
    this.callsByAgent.set(agent, call);
    const stem = `agents/${agent}/${String(call).padStart(3, '0')}`;
    const { thinking } = event.value as JsonObject;
    const files: ViewFile[] = [
      [`${stem}_prompt.txt`, promptText(this.requests.newMessages(event.request))],
      [`${stem}_${isWritten(event) ? 'written_by_a_person' : 'output'}.txt`, replyText(event.value)],
    ];
    return thinking ? [...files, [`${stem}_thinking.txt`, String(thinking)]] : files;
  }
}

/** The file in `patches/` for a search's winning edits. */
export function renderPatch(event: Event): ViewFile[] {
  if (event.type !== 'outcome' || event.kind !== 'patch') return [];
  const key = Key.parse(event.key);
  const name = `${key.agent.replace(/[./\\]/g, '_')}-${key.activation}-${key.numberOf('patch') ?? 1}.patch`;
  return [[`patches/${name}`, String(event.value)]];
}
