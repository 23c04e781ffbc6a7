import type { Json } from '../../base/json.js';
import { Stop } from '../../base/stop.js';
import { callModel, ModelConfig } from '../../effects/kinds/model.js';
import type { Definition } from '../../kit/definition.js';
import { listLabels } from '../../kit/templates/choice-lines.js';
import { Template } from '../../kit/templates/template.js';
import { MAX_TRIES } from '../../kit/tries/items.js';
import { type Model, modelString } from '../../models/model.js';
import { defined, MOST_LOGPROBS } from '../../models/read-options.js';
import { weighLabels } from '../../replies/logprobs.js';
import type { Field } from '../../syntax/fields.js';
import type { Drafter } from './draft.js';

/** `(pick-by likelihood)`: the answer is the label that is likeliest as the reply's first token. */
export function makePicker(field: Field, definition: Definition): Drafter {
  const { fields } = definition;
  field.at(0).choice(['likelihood']);
  const options = field.fields('(pick-by …)', 1);
  const declared = options
    .get('labels')
    ?.words()
    .map(({ text }) => text.trim());
  const raw = (options.get('raw') ?? fields.get('raw'))?.boolean();
  options.finish();
  if (declared?.length === 1) field.error('There have to be two labels at least. Add another.');
  if (fields.has('output') || definition.has('revision'))
    field.error(
      'A worker that picks by likelihood writes one token, so it has no (output …) or revision. Remove that.',
    );
  const samples = fields.get('samples');
  if (samples && (samples.integer(1, MAX_TRIES) ?? 1) > 1 && definition.stages.get('prompt') instanceof Template)
    samples.error('A pick by likelihood is the same each time, so a vote on it would always be sure. Take one sample.');
  const model = definition.model();
  for (const each of [model, model.fallback?.model])
    if (each?.provider.unsupported.includes('logprobs'))
      field.error(
        `${modelString(each)} gives no log-probabilities. Use a model of Ollama, or of an OpenAI-compatible server.`,
      );

  // A model is given its allowed hosts only after it is compiled, so the one that is called is made at the first call.
  let config: ModelConfig | undefined;
  return {
    calls: 1,
    config: new ModelConfig(forOneToken(model, raw)),
    async draft(effects, conversation) {
      const labels = declared ?? requireLabels(effects.context.input, effects.agent);
      config ??= new ModelConfig(forOneToken(model, raw));
      const reply = await callModel(effects, config, conversation);
      if (reply.refusal !== undefined) return { value: null, flaws: ['refused'] };
      const details = weighLabels(reply.logprobs?.[0], labels);
      const { probabilities, confidence } = details;
      const lacking = labels.filter((label) => probabilities[label] === null);
      return {
        value: confidence === null ? null : (labels.find((label) => probabilities[label] === confidence) ?? null),
        flaws: lacking.length === 0 ? [] : [confidence === null ? 'no_label' : 'missing_labels'],
        source: { ...reply, ...details },
        details,
      };
    },
  };
}

function requireLabels(input: Json, agent: string): string[] {
  const labels = listLabels(input);
  if (labels.length > 1) return labels;
  throw new Stop(
    'labels_error',
    `${agent} picks by likelihood, and the input has no choices. Add (choices …) to the dataset, or name the labels: (pick-by likelihood (labels Yes No)).`,
  );
}

/** At a higher temperature the token could be the end of the text, of which servers give no probabilities. */
function forOneToken(model: Model, raw: boolean | undefined): Model {
  const { options, provider, fallback } = model;
  const canStopThinking = provider.server && !provider.needsThinkLevel;
  return {
    ...model,
    options: defined({
      ...options,
      temperature: 0,
      maxTokens: 1,
      stop: undefined,
      think: canStopThinking ? false : options.think,
      logprobs: options.logprobs || MOST_LOGPROBS,
      raw: (raw ?? options.raw) || undefined,
    }),
    fallback: fallback && { ...fallback, model: forOneToken(fallback.model, raw) },
  };
}
