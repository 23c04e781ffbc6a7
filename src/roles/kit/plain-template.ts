import type { Json, JsonObject } from '../../base/json.js';
import { asText, isObject } from '../../base/json.js';

const VARIABLE = /\{\{ *([a-z_]\w*(?:\.[a-z_]\w*)*) *\}\}/i;
const LITERAL = /^(true|false|nil|null|empty|blank)\b/;

/**
 * Most templates only put variables between texts, and filling those needs no interpreter.
 * The function gives nothing where a variable is not plainly there, and then Liquid decides.
 */
export function plainTemplate(text: string): ((context: JsonObject) => string | undefined) | undefined {
  const pieces = text.split(VARIABLE);
  if (pieces.some((piece, at) => (at % 2 === 0 ? /\{[{%]|\{$/ : LITERAL).test(piece))) return undefined;
  const paths = pieces.map((piece, at) => (at % 2 === 0 ? [] : piece.split('.')));
  return (context) => {
    let filled = pieces[0] as string;
    for (let at = 1; at < pieces.length; at += 2) {
      let value: Json | undefined = context;
      for (const name of paths[at] as string[])
        value = isObject(value) && Object.hasOwn(value, name) ? value[name] : undefined;
      if (value === undefined) return undefined;
      filled += asText(value) + pieces[at + 1];
    }
    return filled;
  };
}
