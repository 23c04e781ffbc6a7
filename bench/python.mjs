import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { here } from './measure.mjs';

/** The folder of programs of a virtual environment that has this package from PyPI. */
export function installedFromPypi(name, ...others) {
  const folder = here(`../.servers/${name.split('=')[0]}`);
  if (!existsSync(folder)) execFileSync('python3', ['-m', 'venv', folder]);
  execFileSync(`${folder}/bin/pip`, ['install', '--quiet', '--disable-pip-version-check', name, ...others]);
  return `${folder}/bin`;
}
