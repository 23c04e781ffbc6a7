import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import { PACKAGE_ROOT } from '../../../base/package.js';
import { findServerName, hostOf, isRemote, urlOf } from '../../hosts/hosts.js';
import { keyOf } from '../../hosts/keys.js';
import type { Adapter, SdkModel } from '../../model.js';
import { ModelError } from '../../model.js';
import { fetchFor } from '../http/http.js';
import { identifyByList } from '../listed-weights.js';
import { findInModelList } from '../model-list.js';
import { completeWithSdk, INSTALL_ADVICE } from './sdk-adapter.js';

type Factory = (settings: { apiKey?: string; baseURL?: string; fetch: typeof fetch }) => {
  languageModel(name: string): SdkModel;
};

/** The adapter for the models of `@ai-sdk/ID`. */
export function packageAdapter(id: string): Adapter {
  return {
    identify: identifyByList,

    async examine(model, signal) {
      await factoryOf(id);
      return findInModelList(model, signal);
    },

    async complete(model, request, control) {
      const create = await factoryOf(id);
      const service = create({
        // A server on this machine needs no key, but the package wants one.
        apiKey: keyOf(model) ?? (isRemote(model) ? undefined : 'none'),
        baseURL: urlOf(model) && hostOf(model),
        fetch: fetchFor(
          model,
          control.signal,
          true,
          () => control.arrival?.begin(control.onText !== undefined),
          control.arrival,
        ),
      });
      return completeWithSdk(service.languageModel(findServerName(model)), model, request, control);
    },
  };
}

/** Those that sim-agent depends on are taken from beside it, and any other from the working folder. */
async function factoryOf(id: string): Promise<Factory> {
  const name = `@ai-sdk/${id}`;
  let exports: Record<string, Factory>;
  try {
    const file = createRequire(import.meta.url).resolve(name, { paths: [PACKAGE_ROOT, process.cwd()] });
    exports = await import(pathToFileURL(file).href);
  } catch (cause) {
    throw new ModelError(`The package ${name} cannot be loaded. ${INSTALL_ADVICE}`, {
      cause,
      isFatal: true,
    });
  }
  const makers = Object.keys(exports).filter((each) => each.startsWith('create'));
  const maker = makers.find((each) => each.toLowerCase() === `create${id.replaceAll('-', '')}`) ?? makers[0];
  if (!maker) throw new ModelError(`${name} has no language models. Name another provider.`, { isFatal: true });
  return exports[maker] as Factory;
}
