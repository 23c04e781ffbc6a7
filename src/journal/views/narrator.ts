import { asText, type Json, type JsonObject } from '../../base/json.js';
import type { Event, OutcomeEvent, RouteEvent } from '../events.js';
import type { AgentUsage } from '../spending.js';
import { actionText, logLine } from './log-line.js';
import { isWritten, promptText, Requests, replyText } from './requests.js';

/** One passage of a run, as a person reads it. */
export type Passage = {
  kind: 'heading' | 'prompt' | 'thinking' | 'reply' | 'value' | 'failure' | 'route' | 'usage' | 'end' | 'score';
  title: string;
  text: Json;
  /** Only for the kind `usage`: the sum over the whole journal. */
  usage?: AgentUsage;
};

/** Turns a journal's events into passages, in their order. */
export class Narrator {
  private readonly requests = new Requests();

  passagesOf(event: Event): Passage[] {
    this.requests.add(event);
    switch (event.type) {
      case 'start':
        return [
          {
            kind: 'heading',
            title: `${event.plan.file ?? 'A plan given as text'}, seed ${event.seed}`,
            text: event.input,
          },
        ];
      case 'activation':
        return [
          {
            kind: 'heading',
            title: `${event.agent}, activation ${event.activation}${event.rejected ? `, sent back by ${event.from}` : ''}`,
            text: null,
          },
        ];
      case 'percept':
        return [{ kind: 'heading', title: `Percept (${event.data.source})`, text: event.data.text ?? null }];
      case 'action':
        return event.data.tool === 'respond'
          ? []
          : [{ kind: 'value', title: actionText(event.data), text: event.data.output ?? null }];
      case 'outcome': {
        if (event.kind === 'concept' || event.kind === 'embedding') return [];
        if (event.kind === 'workspace')
          return [{ kind: 'value', title: `workspace ${event.request.path}`, text: null }];
        if (event.kind !== 'model')
          return [{ kind: 'value', title: `${event.kind} ${event.label ?? event.key}`, text: event.value }];
        const { thinking, refusal, malformedCall } = event.value as JsonObject;
        const text = replyText(event.value);
        const thought: Passage[] = thinking ? [{ kind: 'thinking', title: 'thinking', text: thinking }] : [];
        const failure = (title: string, said: Json | undefined): Passage[] =>
          said === undefined ? [] : [{ kind: 'failure', title, text: said }];
        return [
          this.prompt(event),
          ...thought,
          { kind: 'reply', title: nameReply(event), text },
          ...failure('refused', refusal),
          ...failure('its tool call did not parse', malformedCall),
        ];
      }
      case 'failure':
        return [
          ...(event.kind === 'model' ? [this.prompt(event)] : []),
          { kind: 'failure', title: event.reason, text: event.error },
        ];
      case 'route':
        return [{ kind: 'route', title: routeText(event), text: event.critique }];
      case 'end':
        return [
          {
            kind: 'end',
            title: `${event.status}${event.reason ? ` (${event.reason})` : ''}, digest ${event.digest}`,
            text: event.error,
          },
        ];
      case 'retry':
      case 'unused':
      case 'warning':
      case 'resume':
        return [{ kind: 'route', title: logLine(event), text: null }];
      default:
        return [];
    }
  }

  private prompt({ key, request }: { key: string; request: JsonObject }): Passage {
    return { kind: 'prompt', title: `prompt ${key}`, text: promptText(this.requests.newMessages(request)) };
  }
}

function nameReply(event: OutcomeEvent): string {
  if (isWritten(event)) return 'reply, written by a person';
  return event.reused ? `reply, from the ${event.reused}` : 'reply';
}

export function routeText({ agent, verdict, to, packets }: RouteEvent): string {
  const taints = packets.flatMap((packet) =>
    packet.taints.filter((taint) => taint.agent === agent).map(({ reason }) => reason),
  );
  return `${verdict}${taints.length > 0 ? ` [${[...new Set(taints)].join(', ')}]` : ''}${to.length > 0 ? ` -> ${to.join(', ')}` : ''}`;
}

export function passageText({ text }: Passage): string {
  return typeof text === 'object' && text !== null ? JSON.stringify(text, null, 2) : asText(text);
}
