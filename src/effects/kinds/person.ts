import type { Effects } from '../effects.js';
import { performLocal } from '../local-effect.js';

/** What a person answers, or null where there is none to ask. */
export function askPerson(effects: Effects, question: string, choices?: string[]): Promise<string | null> {
  return performLocal(effects, 'person', { choices: choices ?? null, question }, ({ person, journal, interrupts }) => {
    journal?.flush();
    const control = new AbortController();
    return person?.ask ? interrupts.race(person.ask(question, choices, control.signal), control) : null;
  });
}

/** The lines that a person has typed unasked since the last look. */
export function takeTyped(effects: Effects): Promise<string[]> {
  return performLocal(effects, 'typed', {}, ({ person }) => person?.typed?.() ?? []);
}
