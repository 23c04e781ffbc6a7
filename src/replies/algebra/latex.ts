import { SCALES } from '../answers/languages.js';

export const FUNCTION_NAMES = 'sqrt|cbrt|(?:arc|a)?(?:sin|cos|tan)h?|cot|sec|csc|log|ln|exp|abs|Integral';

const SYMBOLS: Record<string, string> = {
  '∞': '\\infty ',
  '×': '\\times ',
  '·': '\\cdot ',
  '⋅': '\\cdot ',
  '÷': '/',
  '⁄': '/',
  '−': '-',
  '–': '-',
  '≤': '\\le ',
  '≥': '\\ge ',
  '≠': '\\ne ',
  '∪': '\\cup ',
  '∈': '\\in ',
  '±': '\\pm ',
  '∅': '\\{\\}',
  ℝ: '(-\\infty,\\infty)',
};
const GREEK = 'αalpha βbeta γgamma δdelta εepsilon θtheta λlambda μmu πpi ρrho σsigma τtau φphi ωomega ΔDelta ΩOmega';
for (const letter of GREEK.split(' ')) SYMBOLS[letter.charAt(0)] = `\\${letter.slice(1)} `;

type Step = [pattern: RegExp, spelling: string | ((found: string, ...groups: string[]) => string)];

const UNICODE: Step[] = [
  [new RegExp(`[${Object.keys(SYMBOLS).join('')}]`, 'g'), (symbol) => SYMBOLS[symbol] ?? symbol],
  [/[⁻⁰¹²³⁴-⁹ⁿ]+/g, (power) => `^{${power.normalize('NFKC').replace('−', '-')}}`],
  [/[₀-₉]+/g, (index) => `_{${index.normalize('NFKC')}}`],
  [/[¼-¾⅐-⅞]/g, (fraction) => `\\frac{${fraction.normalize('NFKC').replace('⁄', '}{')}}`],
  [/([√∛])\s*(\d+(?:\.\d+)?|\\[a-z]+|\p{L})/gu, '$1{$2}'],
  [/√/g, '\\sqrt'],
  [/∛|(?<![\\a-z])cbrt/g, '\\sqrt[3]'],
  [/[^\S ]/g, ' '],
];

const DECORATION: Step[] = [
  [/(?<=\\\\)\[[\d.]+(?:pt|ex|em|mm)\]/g, ''],
  [/,?\s*(?:\\q?quad\s*)?\\text\s*\{\s*\(?(?:for (?:all|any|every)|where)\b(?!.*\\end).*/s, ''],
  [/\{,\}|,\\!\s*/g, ''],
  [/\\\\|\\[,;:! ]|\\q?quad|~/g, (space) => (space === '\\\\' ? space : ' ')],
  [/\\(?:left|right|displaystyle|[bB]igg?[lr]?)(?![a-z])\.?|\^\s*\{?\\circ\}?|°|\\?[%$]|[€£¥]/g, ''],
  [/,?\s*\\(?:text|mbox)\s*\{[\s,]*(?:and|or)\s*\}|,? (?:and|or) /g, ', '],
  [/(?<=\S)\s*(?:\\approx|≈)[^,]*$/, ''],
  [/\b([ap])\.m\b\.?/gi, '$1m'],
  [
    /(?<=\d\s*)\\(?:text|mbox)\s*\{\s*(thousand|million|billion|trillion)\b/,
    (_, word) => `\\cdot 10^{${SCALES[word]}}\\text{`,
  ],
  [
    /(?<=[\d}i)]\s*)\\(?:text|mbox|mathrm)\s*\{(?!\s*(?:[ie]|[ap]m|[A-Z])\s*\}\s*$(?<!\{\s+[A-Z]\s*\}\s*))[a-zA-Z ./]+\}(?:\^\{?\d\}?)?\s*$/,
    '',
  ],
  [/(?<=\d) +(?:[ckm]m|[km]g|ml|ft)(?:\^\{?\d\}?)?$/, ''],
  [/\\(?:text\w*|mbox|math(?:rm|bf|it)|operatorname|boldsymbol)\s*\{([^{}]*)\}/g, '$1'],
];

const NUMBERS: Step[] = [
  [/^\s*(-?\d+\.\d+|-?1|-?\d(?=[eE]-?\d\d))[eE]\+?(-?\d+)\s*$/, '$1\\cdot 10^{$2}'],
  [/(\d*)\.(\d*)\\(?:overline|bar)\{(\d+)\}/g, spellRepeating],
  [/\\[dtc]frac/g, '\\frac'],
  [/(?<![\d.^_])(\d+)\s*(\\frac\s*(?:\{\d+\}|\d)\s*(?:\{\d+\}|\d))/g, '{($1+$2)}'],
  [/(?<![\d.^_])(\d+) (\d+\/\d+)/g, '{($1+$2)}'],
  [/\\[dt]?binom\{([^{}]+)\}\{([^{}]+)\}/g, '{\\frac{($1)!}{($2)!(($1)-($2))!}}'],
  [/C_\{?(\d+)\}?\^\{?(\d+)\}?/g, '{\\frac{$1!}{$2!($1-$2)!}}'],
];

const RELATIONS: Step[] = [
  [/\\([lg])eq(?:slant)?(?![a-z])|[<>]=/g, (all) => (/^\\l|</.test(all) ? '\\le ' : '\\ge ')],
  [/\\([lg])t(?![a-z])/g, (_, side) => (side === 'l' ? '<' : '>')],
  [/\\(?:emptyset|varnothing)/g, '\\{\\}'],
  [/^\s*\\mathbb\{R\}\s*$/, '(-\\infty,\\infty)'],
  [/^\s*\{([^{}]*,[^{}]*)\}\s*$/, '\\{$1\\}'],
  [/\\[lr]vert/g, '|'],
];

/** Plain text, and the spelling of SymPy and NumPy. */
const PLAIN_TEXT: Step[] = [
  [/\b(?:np|numpy|math|sympy|sp)\.(?=[a-z])/g, ''],
  [/(?<![\\\w])E(?=\*\*)/g, 'e'],
  [/(?<=\*)I(?!\w)/g, 'i'],
  [/\*\*/g, '^'],
  [/\*/g, '\\cdot '],
  [/\^(-?\d+(?:\.\d+)?)/g, '^{$1}'],
  [/(?<![\\a-z])(?:inf(?:inity|ty)?|oo)\b/gi, '\\infty '],
  [/(?<![a-z])\\?a(?=sin|cos|tan)/g, 'arc'],
  [/(?<![\\a-z])Abs\b/g, 'abs'],
  [new RegExp(`(?<![\\\\a-zA-Z])(${FUNCTION_NAMES}|pi)(?![a-z])`, 'g'), '\\$1'],
];

const WHOLE: Step[] = [
  [/^\(([A-Z])\)$/, '$1'],
  [/^(?:\p{L} ?= ?)?-?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?$/u, (number) => number.replaceAll(',', '')],
];

/** One spelling for LaTeX and plain text, without spacing, units, degrees, currency and percent signs. */
export function toLatex(answer: string): string {
  const apply = (text: string, steps: Step[]): string =>
    steps.reduce(
      (each, [pattern, spelling]) =>
        typeof spelling === 'string' ? each.replace(pattern, spelling) : each.replace(pattern, spelling),
      text,
    );
  // In `x ≈ 3.5` the sign is the only one, and gives the value.
  const stated = answer.replace(/^(\s*\p{L}\s*)(?:\\approx|≈)/u, '$1=').replace(/^\s*(?:\\approx|≈)/, '');
  const latex = apply(stated, [...UNICODE, ...DECORATION, ...NUMBERS, ...RELATIONS, ...PLAIN_TEXT]);
  return apply(braceArguments(latex).trim(), WHOLE);
}

function spellRepeating(_: string, whole = '', fixed = '', period = ''): string {
  const numerator = BigInt(whole + fixed + period) - BigInt(whole + fixed);
  return `{\\frac{${numerator}}{${'9'.repeat(period.length)}${'0'.repeat(fixed.length)}}}`;
}

const OPENINGS: Record<string, [open: string, close: string]> = {
  '^': ['^{', '}'],
  '\\sqrt': ['\\sqrt{', '}'],
  '\\sqrt[3]': ['\\sqrt[3]{', '}'],
  '\\exp': ['{e^{', '}}'],
  '\\abs': ['\\left|', '\\right|'],
};

/** Plain text has `sqrt(x)`, `exp(x)` and `2^(n+1)` where LaTeX has braces. */
function braceArguments(latex: string): string {
  const closers: (string | undefined)[] = [];
  return latex
    .replace(/\\exp\s*(?=\{(?!\())/g, ' e^')
    .replace(/(\\sqrt(?:\[3\])?|\\exp|\\abs|\^)?\s*\(|[[\])]/g, (bracket, command = '') => {
      if (bracket === ')' || bracket === ']') return closers.pop() ?? bracket;
      const [open = bracket, close] = OPENINGS[command] ?? [];
      closers.push(close);
      return open;
    });
}

export function squash(latex: string): string {
  return latex.replace(/(?<!\d)\s+|\s+(?!\d)/g, '');
}
