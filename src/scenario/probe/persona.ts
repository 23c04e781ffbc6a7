import { numberIn } from '../../syntax/form.js';
import { readShipped } from '../shipped.js';

const LEVELS = ['low', 'medium', 'high'] as const;

export type Persona = { name: string; focus: string; initiative: (typeof LEVELS)[number] };

export function readPersona(given: string, warnings: string[]): Persona {
  const { root, name } = readShipped('persona', given, warnings);
  root.expectKeys(['name', 'description', 'focus', 'initiative']);
  const level = root.get('initiative');
  const isNumber = level && numberIn(level.text().trim()) !== undefined;
  const initiative = isNumber ? LEVELS[Math.min(2, Math.floor(3 * level.number(0, 1)))] : level?.choice(LEVELS);
  return { name, focus: root.require('focus').text().trim(), initiative: initiative ?? 'medium' };
}
