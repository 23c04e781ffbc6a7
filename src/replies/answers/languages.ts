/** Each field but `scales` is a part of a regular expression. */
type Language = {
  answer: string;
  /** What joins that word to the answer, where no colon does. */
  is: string;
  /** Markers that do without that word. */
  phrases?: string;
  /** The heading of a check or an explanation. */
  review?: string;
  or: string;
  and: string;
  yes: string;
  no: string;
  /** Words that follow a number, with their powers of ten. */
  scales: Record<string, number>;
  /** Only for a language with a decimal comma: some of its commonest words. */
  common?: string;
};

/** The eleven languages of the MGSM benchmark. */
const LANGUAGES: Record<string, Language> = {
  English: {
    answer: 'answer(?: to (?:the|this|your) (?:question|problem))?',
    is: '(?:is|(?:would|should|must|will) be)\\b',
    phrases:
      '(?:correct|right|best|final) (?:(?:option|choice)s?|answers)[*_]{0,3} ?(?::|(?:is|are)\\b)|the answers are\\b',
    review:
      '(?:double-?)?check(?:ing)?|verif(?:y|ication)|explanation|(?:here(?:.s| is) (?:the|a) )?breakdown|here(?:.s| is) (?:how|why)',
    or: 'or',
    and: 'and',
    yes: 'yes|true',
    no: 'no|false',
    scales: { hundred: 2, thousand: 3, lakh: 5, million: 6, crore: 7, billion: 9, trillion: 12 },
  },
  Spanish: {
    answer: 'respuesta(?: final| correcta)?',
    is: 'es\\b',
    review: 'comprobación|verificación|explicación',
    or: 'o',
    and: 'y',
    yes: 'sí|verdadero',
    no: 'falso',
    scales: { 'mil millones': 9, mil: 3, millón: 6, millones: 6 },
    common: 'respuesta|el|los|las|es|una|por|para|tiene|del|cuánt[oa]s?',
  },
  French: {
    answer: 'réponse(?: finale| correcte)?',
    is: 'est\\b',
    review: 'vérification|explication',
    or: 'ou',
    and: 'et',
    yes: 'oui|vrai',
    no: 'non|faux',
    scales: { mille: 3, millions: 6, milliard: 9, milliards: 9 },
    common: 'réponse|le|les|des|est|une|donc|pour|et|il|elle|combien',
  },
  German: {
    answer: '(?:end)?antwort',
    is: '(?:lautet|ist)\\b',
    review: 'probe|überprüfung|erklärung',
    or: 'oder',
    and: 'und',
    yes: 'ja|wahr',
    no: 'nein|falsch',
    scales: { tausend: 3, millionen: 6, mio: 6, milliarde: 9, milliarden: 9, mrd: 9 },
    common: 'antwort|der|die|das|und|ist|sind|eine?|für|insgesamt|sie|wie',
  },
  Russian: {
    answer: 'ответ',
    is: '[—–-](?= )|равен',
    review: 'проверка|объяснение',
    or: 'или',
    and: 'и',
    yes: 'да|верно',
    no: 'нет|неверно',
    scales: { тысяча: 3, тысячи: 3, тысяч: 3, тыс: 3, миллион: 6, миллиона: 6, миллионов: 6, млн: 6, млрд: 9 },
    common: '\\p{sc=Cyrillic}{2,30}',
  },
  Swahili: {
    answer: 'jibu(?: la mwisho| sahihi)?',
    is: 'ni\\b',
    or: 'au',
    and: 'na',
    yes: 'ndiyo|ndio',
    no: 'hapana',
    scales: { elfu: 3, laki: 5, milioni: 6 },
  },
  Chinese: {
    answer: '答案',
    is: '(?:应该?|就)?(?:是|为|為|选)',
    phrases: '(?:故|所以|因此|本题|应该?)[，,]?选择?(?![项出取])|正确的?选项(?:是|为)|(?<![回解作问])答：',
    review: '验算|验证|检验|解释',
    or: '或者?',
    and: '和|与|及',
    yes: '是的?|对|正确',
    no: '否|不是|不能|不对|错误?',
    scales: { 百: 2, 千: 3, 万: 4, 萬: 4, 百万: 6, 千万: 7, 亿: 8 },
  },
  Japanese: {
    answer: '答え|正解|回答',
    is: 'は',
    review: '検算|確認|計算|説明',
    or: 'または',
    and: 'と',
    yes: 'はい',
    no: 'いいえ',
    scales: { 億: 8 },
  },
  Thai: {
    answer: 'คำตอบ(?:สุดท้าย)?',
    is: 'คือ',
    or: 'หรือ',
    and: 'และ',
    yes: 'ใช่',
    no: 'ไม่ใช่',
    scales: { พัน: 3, หมื่น: 4, แสน: 5, ล้าน: 6 },
  },
  Bengali: {
    answer: 'উত্তর(?:টি)?',
    is: 'হলো?|হবে|ঃ',
    or: 'অথবা|বা',
    and: 'এবং',
    yes: 'হ্যাঁ',
    no: 'না',
    scales: { হাজার: 3, লাখ: 5, লক্ষ: 5, কোটি: 7 },
  },
  Telugu: {
    answer: 'సమాధానం|జవాబు',
    is: '(?=\\p{Nd})',
    or: 'లేదా',
    and: 'మరియు',
    yes: 'అవును',
    no: 'కాదు',
    scales: { వేలు: 3, వేల: 3, లక్షలు: 5, లక్షల: 5, కోట్లు: 7 },
  },
};

const ALL = Object.values(LANGUAGES);

/** A word in any of the languages, as a part of a regular expression. */
export function spell(word: Exclude<keyof Language, 'scales'>): string {
  return `(?:${ALL.flatMap((language) => language[word] ?? []).join('|')})`;
}

export const SCALES: Record<string, number> = Object.assign({}, ...ALL.map(({ scales }) => scales));

/** The word for an answer, with what joins it to one. */
export const MARKER_WORDS = [
  ...ALL.map(({ answer, is }) => `(?:${answer})[*_"]{0,3}\\s?(?:[:：】]|${is})`),
  spell('phrases'),
].join('|');

const countWords = (words: string): ((text: string) => number) => {
  const pattern = new RegExp(`(?<![\\p{L}\\\\])(?:${words})(?!\\p{L})`, 'giu');
  return (text) => text.match(pattern)?.length ?? 0;
};
const countCommaWords = countWords(spell('common'));
const countEnglishWords = countWords('answer|the|is|are|of|and|to|so|has|for|in|she|he|how|what');

export function hasDecimalComma(text: string): boolean {
  return countCommaWords(text) > countEnglishWords(text);
}

/** The zero of each script's digits: Arabic, Persian, Devanagari, Bengali, Telugu and Thai. */
const ZEROS = [0x660, 0x6f0, 0x966, 0x9e6, 0xc66, 0xe50];
/** Scripts in which a word may touch a number or a label. */
const JOINING = '[\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}\\p{sc=Bengali}\\p{sc=Telugu}]';
const SEAM = new RegExp(`(?<=${JOINING})(?=[\\w(*$\\\\-])|(?<=[\\w)*$])(?=${JOINING})`, 'gu');

/** ASCII's digits and punctuation, with a space between them and the words of other scripts. */
export function toLatinLayout(text: string): string {
  if (!/[^ -~\s]/.test(text)) return text;
  return text
    .replace(/(?![0-9])\p{Nd}/gu, (digit) => {
      const code = digit.codePointAt(0) ?? 0;
      const zero = ZEROS.find((each) => code >= each && code < each + 10);
      return zero === undefined ? digit.normalize('NFKC') : String(code - zero);
    })
    .replace(/(?<=\d)，(?=\d{3}(?!\d))/g, ',')
    .replace(/[，、]/g, ', ')
    .replace(/[。।]/g, '. ')
    .replace(/[！-～]/g, (wide) => wide.normalize('NFKC'))
    .replace(SEAM, ' ');
}
