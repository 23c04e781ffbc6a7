// A backslash means one thing to LaTeX, and others to a string and to a regular expression.

const IN_STRINGS =
  /\\\\|\\(times|text(?:bf|it|rm|tt|sf|style)?(?=[^a-z])|t(?:frac|heta|anh?|au|ilde|riangle)|to(?= *\\infty)|n(?:eq|abla|otin|leq|geq|mid|ewline)|(?:ne|not|nu|neg|to|top)(?= *[\\{_^=\d]))(?![a-zA-Z])/g;
const IN_PATTERNS =
  /\\\\|\\(boxed|fbox|[dt]?frac|text(?:bf|rm)?(?=\\?\{)|times|sqrt|begin(?=\\?\{)|binom|cdot|left(?=\\[([{])|right(?=\\[)\]}])|mathrm|mathbf)(?![a-zA-Z])/g;

/** A warning for a string as it was typed, if it has a LaTeX command that starts with `\n` or `\t`. */
export function latexInString(raw: string): { offset: number; message: string } | undefined {
  const found = firstCommand(raw, IN_STRINGS);
  if (!found) return undefined;
  const [command, offset] = found;
  const meaning = command.startsWith('t') ? 'a tab' : 'a line end';
  return {
    offset,
    message: `\\${command} is read as ${meaning} and "${command.slice(1)}". For LaTeX, write \\\\${command}.`,
  };
}

/** A warning for a regular expression, if it has a LaTeX command whose backslash it takes for its own. */
export function latexInPattern(source: string): string | undefined {
  const [command] = firstCommand(source, IN_PATTERNS) ?? [];
  return (
    command &&
    `This pattern cannot match LaTeX's \\${command}, since \\${command[0]} has a meaning of its own in a regular expression. Write \\\\\\\\${command}.`
  );
}

function firstCommand(text: string, pattern: RegExp): [command: string, offset: number] | undefined {
  for (const { 1: command, index } of text.matchAll(pattern)) if (command) return [command, index];
  return undefined;
}
