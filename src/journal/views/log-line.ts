import { asText, type JsonObject } from '../../base/json.js';
import { oneLine } from '../../base/text.js';
import type { Event } from '../events.js';
import { isWritten } from './requests.js';

/** One readable line for an event. `verify` holds a stored `journal.log` to these words, so they are part of the format. */
export function logLine(event: Event): string {
  switch (event.type) {
    case 'start':
      return `start ${oneLine(event.plan.file ?? 'a plan given as text', 80)}, seed ${event.seed}, ${new Date(event.time).toISOString()}`;
    case 'sweep':
      return `sweep ${oneLine(event.plan.file ?? '', 80)}, seed ${event.seed}, ${new Date(event.time).toISOString()}`;
    case 'queue':
      return oneLine(`queue ${event.url ?? 'none'}, ${event.isEmpty ? 'emptied' : `priority ${event.priority}`}`, 300);
    case 'candidate':
      return oneLine(
        `candidate ${event.place}: ${event.change}${event.rejected ? `, rejected: ${event.rejected}` : ''}`,
        300,
      );
    case 'drop':
      return `variant ${event.variant + 1} is dropped after ${event.rows} rows, beaten by variant ${event.by + 1}`;
    case 'metric':
      return `metric ${event.metric + 1} of variant ${event.variant + 1} is ${event.value}`;
    case 'choice':
      return `generation ${event.generation}: ${[event.what, ...event.candidates].join(' ')}`;
    case 'probe':
      return `row ${event.row + 1}: ${event.reruns} reruns to ${event.purpose}, which keep ${event.kept} calls`;
    case 'output':
      return `${event.agent}/${event.activation} concludes`;
    case 'node':
      return oneLine(`${event.agent}/${event.activation} node ${event.id} ${event.stage}`, 160);
    case 'experience':
      return `subject ${event.subject} remembers entry ${event.at}`;
    case 'invalid':
      return `invalid reply: ${oneLine(event.example, 60)}`;
    case 'trial':
      return `trial ${event.trial} ${event.status}${event.scores?.map(({ score }) => ` ${score}`).join('') ?? ''}`;
    case 'activation':
      return `${event.agent}/${event.activation} starts${event.from ? `, ${event.rejected ? 'sent back by' : 'after'} ${event.from}` : ''}`;
    case 'route':
      return `${event.agent}/${event.activation} ${event.verdict}${event.to.length > 0 ? ` -> ${event.to.join(', ')}` : ''}`;
    case 'percept':
      return oneLine(`percept (${event.data.source}): ${event.data.text}`, 100);
    case 'action':
      return oneLine(`${event.agent}/${event.activation} ${actionText(event.data)}: ${event.data.output}`, 160);
    case 'message':
      return `${event.role} message: ${oneLine(event.content, 60)}`;
    case 'settings':
      return `settings ${oneLine(asText(event.settings), 120)}`;
    case 'outcome':
      return `${event.key}${isWritten(event) ? ', written by a person' : ''} = ${oneLine(asText(event.kind === 'model' ? (event.value as JsonObject).text : event.value), 60)}`;
    case 'failure':
      return `${event.key} ${event.reason}: ${oneLine(event.error, 300)}`;
    case 'model':
      return oneLine(`model ${event.model}, digest ${event.digest}, server ${event.version}`, 300);
    case 'retry':
      return `trying again in ${event.delayMs / 1000} s: ${oneLine(event.error, 400)}`;
    case 'unused':
      return event.usage.correction
        ? `${event.key} corrects the estimate of its earlier tries by ${event.usage.inputTokens + event.usage.outputTokens} tokens`
        : `${event.key} gave no reply for ${event.usage.estimated ? 'about ' : ''}${event.usage.inputTokens + event.usage.outputTokens} tokens`;
    case 'change':
      return `calling ${oneLine(event.label, 160)}, which may change something`;
    case 'warning':
      return `warning: ${oneLine(event.text, 400)}`;
    case 'resume':
      return `resume ${new Date(event.time).toISOString()}${event.startsOver ? ', starting over' : ''}${Object.entries(
        event.raisedLimits,
      )
        .map(([name, value]) => oneLine(`, ${name} ${value}`, 80))
        .join('')}`;
    case 'end':
      return `end ${event.status}${event.reason ? ` (${event.reason})` : ''}, digest ${event.digest}`;
    default:
      return 'an event of a later release';
  }
}

export function actionText({ tool, arguments: given, blocked, invalid, success }: JsonObject): string {
  return `${tool}${tool === 'respond' ? '' : ` ${asText(given)}`}${blocked ? ' is blocked' : invalid ? ' is not valid' : success ? '' : ' fails'}`;
}
