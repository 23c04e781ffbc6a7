import type { CommandResult } from '../backend.js';

/** Writes its input to the path that is its first argument. */
export const WRITE_SCRIPT = 'mkdir -p -- "$(dirname -- "$1")" && cat > "$1"';

export type TextEdit = { old: string; new: string };

/** `matches` is there if the old text is not in the file just once. It is null for a file that is no text. */
export type EditOutcome = CommandResult & { matches?: number | null };

/** Gives the file's new text, or why it has none. */
export function applyEdit(text: string, edit: TextEdit): string | EditOutcome {
  if (/[\0\ufffd]/.test(text)) return { exitCode: 1, output: '', matches: null };
  // A model writes \n, also for a file that has \r\n.
  const isWindows = text.includes('\r\n') && !text.includes(edit.old);
  const [old = '', replacement] = [edit.old, edit.new].map((each) =>
    isWindows ? each.replace(/\r?\n/g, '\r\n') : each,
  );
  const parts = old === '' ? [text] : text.split(old);
  return parts.length === 2 ? parts.join(replacement) : { exitCode: 1, output: '', matches: parts.length - 1 };
}
