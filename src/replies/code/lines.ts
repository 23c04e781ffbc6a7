// Just enough of Python and JavaScript to tell a line of code from a sentence, and from the inside of a string.

export type Language = 'python' | 'node';

export interface Line {
  text: string;
  /** Its start, with its strings emptied and without its comment. */
  bare: string;
  /** Whether it begins within a string or a comment of several lines. */
  isInside: boolean;
  /** What would close the string or comment that it leaves open, if there is one. */
  closer: string;
}

/** Patterns see only this much of a line, so that none takes long. */
const HEAD_CHARACTERS = 200;
const OPENERS: Record<Language, RegExp> = { python: /"""|'''|["'#]/g, node: /\/\/|\/\*|["'`]/g };
const KEYWORD =
  /^(and|as|assert|async|await|break|case|catch|class|const|continue|def|default|del|delete|do|elif|else|except|export|extends|finally|for|from|function|global|if|import|in|instanceof|is|lambda|let|match|new|nonlocal|not|of|or|pass|raise|return|static|switch|throw|try|type|typeof|var|void|while|with|yield)$/;
const MARKUP = /^(?:[-*+] |\*\*\w|\d+[.)] |>|`|~~~|\$ |\||---|===|<\/?[a-z]|\[\/?[A-Z]+\]$)/;
const SHELL = /^(?:pip3?|python3?|node|npm|npx|pytest|cd) +[\w./-]/;

export function guessLanguage(text: string): Language {
  if (/^[ \t]*(?:def \w|from [\w.]+ import )/m.test(text)) return 'python';
  return /^[ \t]*(?:(?:export|async) )*(?:function\b|(?:const|let|var) [\w${[])|[;{]$/m.test(text) ? 'node' : 'python';
}

/** `closer` is that of the line before. */
export function scanLine(text: string, closer: string, language: Language): Line {
  const opener = OPENERS[language];
  let [open, at, bare] = [closer, 0, ''];
  while (at < text.length) {
    if (open) {
      const end = findCloser(text, at, open);
      if (end < 0) break;
      [open, at] = ['', end];
    }
    opener.lastIndex = at;
    const found = opener.exec(text);
    bare += text.slice(at, found?.index);
    if (!found || found[0] === '#' || found[0] === '//') break;
    [open, at] = [found[0] === '/*' ? '*/' : found[0], opener.lastIndex];
    if (open !== '*/') bare += '""';
  }
  const endsWithLine = open === '"' || open === "'";
  return {
    text,
    bare: bare.trim().slice(0, HEAD_CHARACTERS),
    isInside: closer !== '',
    closer: endsWithLine ? '' : open,
  };
}

export function scanLines(texts: string[], language: Language): Line[] {
  let closer = '';
  return texts.map((text) => {
    const line = scanLine(text, closer, language);
    closer = line.closer;
    return line;
  });
}

/** Whether it is a sentence, a piece of Markdown or a shell's command. A line that may be code is not. */
export function isProse({ text, bare, isInside }: Line): boolean {
  if (isInside) return false;
  const head = text.trimStart().slice(0, HEAD_CHARACTERS);
  if (MARKUP.test(head) || SHELL.test(head)) return true;
  if (bare === '' || /[;{([\\]$/.test(bare) || /^(?:(?:export|const|let|var) )*[\w$.]+ *[-+*/]?=/.test(bare))
    return false;
  if (/^\p{Lu}\p{L}*(?:'\p{L}| \p{L}| `|[!?]|: [^=]*[^,=]$|, [^=]*[^,=]$)/u.test(head)) return true;
  if (/\D[.!?]$/.test(bare) && !bare.endsWith('...')) return true;
  const [first = ''] = bare.split(/\W/, 1);
  if (bare.endsWith(':') && !KEYWORD.test(first) && !/^[)\]}]/.test(bare)) return true;
  return /^[^\p{ASCII}][^=(]*$/u.test(bare) || hasAdjacentNames(bare);
}

export function measureIndent(text: string): number {
  return text.length - text.trimStart().length;
}

export function removeIndent(text: string, width: number): string {
  return text.slice(Math.min(width, measureIndent(text)));
}

function hasAdjacentNames(bare: string): boolean {
  const pairs = [...bare.matchAll(/\b([a-z]+) (?=([a-z]+)\b)/gi)];
  return pairs.some(([, left = '', right = '']) => !KEYWORD.test(left) && !KEYWORD.test(right));
}

/** The place after it, or -1. */
function findCloser(text: string, from: number, closer: string): number {
  for (let at = from; at < text.length; at++) {
    if (text.startsWith(closer, at)) return at + closer.length;
    if (text[at] === '\\' && closer !== '*/') at++;
  }
  return -1;
}
