// Which variables look like secrets, and which parts of their values are to be hidden. docs/secrets.md has the rules.

const SECRET_WORD =
  /^(KEYS?|PASS|PW|PWD|PAT|AUTH|AUTHORIZATION|BEARER|COOKIES?|CREDS|DSN|JWT|(API|ACCESS|PRIVATE|SECRET)KEY|(API|ACCESS|AUTH)TOKENS)$|(TOKEN|SECRETS?|PASSWORDS?|PASSWD|PASSPHRASE|CREDENTIALS?|APIKEY)$/;
/** A name that ends so tells where a secret is or how it is used, like TOKEN_URL. */
const SETTING_WORD =
  /^(NAME|USER|USERNAME|URL|URI|HOST|PORT|ENDPOINT|FILE|PATH|DIR|TYPE|MODE|METHOD|PROVIDER|BACKEND|LIMIT|COUNT|SIZE|LENGTH|BUDGET|TTL|TIMEOUT|REGION|MODEL|ENABLED|PREFIX|VERSION|COLUMN|FIELD|THRESHOLD|RATE|SCORE)$/;
const OTHER_SENSE =
  /(^|_)((SORT|PARTITION|CACHE|FOREIGN|PUBLIC|PROJECT|ANSWER|INPUT|OUTPUT|OBJECT|GIT_CONFIG)_KEY|(BOS|EOS|PAD|STOP|UNK)_TOKEN)(_|$)|^PWD$/;
/** Such a value may be random, and is no secret for that. */
const IDENTIFIER_WORD =
  /^(IDS?|MODEL|SHA|COMMIT|HASH|DIGEST|REVISION|VERSION|SEED|NAME|BUCKET|IMAGE|DIR|PATH|FILE|ORG|DEPLOYMENT|ENGINE|PROJECT|EXPERIMENT|RUN|TAG|LABEL|BRANCH|DATASET|INDEX|COLLECTION|TABLE)$/;
const SWITCH = /^(true|false|yes|no|on|off|\d{1,3}(\.\d+)?)?$/i;
/** What local servers and tutorials take for a key or a password. */
const PLACEHOLDER =
  /^(sk-)?(ollama|lm-?studio|vllm|postgres|mysql|redis|root|admin|guest|user|pass(word)?|secret|token|test|example|dummy|fake|empty|none|null|local|anything|placeholder|change-?(me|it)|(api[-_])?key|(no[-_]key|not)[-_](needed|required|used)|abcd?|x+|your[-_ ][a-z_ -]+|<.*>|\$\{?\w+\}?)?(123|1234|12345678?)?$/i;
/** A path that is there to be found, and not base64 that begins with a slash. */
const PATH =
  /^(~\/|\.\.?\/|[A-Za-z]:\\|\/([a-z]{3,}|Users|Volumes|Library)\/|[\w./-]+\.(jsonl?|[ct]sv|pem|p12|txt|ya?ml)$|[\w.-]+\/[\w./-]+\.[a-z]{2,7}$)/;

const KNOWN_KEY =
  /(?<![\w-])((sk-|[sr]k_(live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|gsk_|xai-|tvly-|pplx-|lsv2_|AIza)(?=[\w-]*\d|[\w-]*[A-Z])[\w-]{20,}|(AKIA|ASIA)[A-Z\d]{16}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{16,})/g;
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY-----.+?-----END [A-Z ]*PRIVATE KEY-----/gs;
const AFTER_SCHEME = /\b(?:Bearer|Basic)(?: |%20)([\w.~+/=-]{8,})/g;
const URL_USER = /:\/\/([^\s/:@]*)(?::([^\s/]+))?@/g;
/** A proxy's address needs no scheme. */
const BARE_USER = /^([^\s/:@]+):([^\s/]+)@[\w.-]+(:\d+)?\/?$/g;
/** As in a query, a connection string, a list of flags or JSON. ODBC puts braces around a value with a semicolon. */
const FIELD = /(?<![\w*.-])([\w.-]{1,60})(?:=\{([^{}"]+)\}|(?:=|"\s*:\s*")(?!-----)([^\s"'&;,]+))/g;
/** A user and a password, with no address. */
const LOGIN = /^[^\s:]+:(\S+)$/;
const UUID = /\b[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\b/i;

export const SHORTEST_SECRET = 4;

/** Whether a variable is kept from programs for its name alone. A switch, like USE_AUTH=true, is not. */
export function hasSecretName(name: string, value: string): boolean {
  const words = splitWords(name);
  if (SWITCH.test(value) || SETTING_WORD.test(words.at(-1) ?? '') || OTHER_SENSE.test(words.join('_'))) return false;
  // A number of tokens, as in MAX_TOKEN=4096.
  if (/^\d{1,7}$/.test(value) && words.includes('TOKEN')) return false;
  return words.some((word) => SECRET_WORD.test(word));
}

/** The passwords and keys within a value, whatever its variable is called. */
export function findCredentials(name: string, value: string): string[] {
  return [
    ...findLogins(name, value).flatMap(([, user = '', password]) =>
      password ? [password] : looksRandom(user) ? [user] : [],
    ),
    ...(value.match(KNOWN_KEY) ?? []),
    ...(value.match(PRIVATE_KEY) ?? []),
    ...[...value.matchAll(AFTER_SCHEME)].flatMap(([, token = '']) => (isWord(token) ? [] : [token])),
    ...[...value.matchAll(FIELD)].flatMap(([, field = '', inBraces, text = inBraces ?? '']) =>
      (hasSecretName(field, text) || /^(sig|pwd)$/i.test(field)) && !/^(Bearer|Basic)$/.test(text) ? [text] : [],
    ),
    ...(/HEADERS?$/i.test(name) ? (value.match(/[\w.~+/-]{16,}/g) ?? []).filter(looksRandom) : []),
  ];
}

/** The texts to hide of one variable. `isKey` says that a plan sends it as a key or a header. */
export function findSecrets(
  name: string,
  given: string,
  { isKey, isInFile }: { isKey?: boolean; isInFile?: boolean },
): string[] {
  const value = given.trim();
  const within = findCredentials(name, value);
  const isUrl = /^[\w+.-]+:\/\//.test(value);
  const lastWord = splitWords(name).at(-1) ?? '';
  const isNamed = hasSecretName(name, value);
  const found = [...within, ...within.map(decodePercents)];
  // As a header for Basic authentication has it.
  for (const [, user, password = ''] of findLogins(name, value))
    if (!PLACEHOLDER.test(password)) found.push(toBase64(decodePercents(`${user}:${password}`)));
  if (isUrl) {
    // The path of a webhook is its key.
    if (isInFile || isNamed || /WEBHOOK/i.test(name))
      found.push(...(value.replace(/^.*?\/\/[^/]*/, '').match(/[\w-]{20,}/g) ?? []).filter(looksRandom));
  } else if (!PATH.test(value)) {
    const isRandom = isInFile && !IDENTIFIER_WORD.test(lastWord) && /^\S{16,}$/.test(value) && looksRandom(value);
    // A header may be a mere label, such as a team's name.
    if (isNamed || isRandom || (isKey && /\d|\S{20}/.test(value))) found.push(value);
    if (isNamed) found.push(...value.split(/[\s,]+/).filter((part) => part.length >= 16 && looksRandom(part)));
    if (isNamed) found.push(...(LOGIN.exec(value)?.slice(1) ?? []));
  }
  return [...new Set(found)].filter(
    (text) => text.length >= SHORTEST_SECRET && !SWITCH.test(text) && !PLACEHOLDER.test(text) && !PATH.test(text),
  );
}

/** Whether a right answer could hold this text by chance: it is short, one word, a few short words, or a number. */
export function isWord(text: string): boolean {
  return text.length < 8 || /^([A-Z]?[a-z]{1,14}|[A-Z]{1,15}|[\d.]{1,15}|[A-Za-z][a-z _.-]{1,10})$/.test(text);
}

/** Letters and digits alternate more often than they do in the name of a model or a version. */
export function looksRandom(text: string): boolean {
  const countTurns = (run: string): number => run.match(/\d(?=\D)|\D(?=\d)/g)?.length ?? 0;
  const countHumps = (run: string): number => run.match(/[a-z][A-Z]/g)?.length ?? 0;
  return (
    UUID.test(text) ||
    (text.match(/[A-Za-z\d]{8,}/g) ?? []).some(
      (run) => countTurns(run) >= (run.length < 20 ? 4 : 2) || (run.length >= 20 && countHumps(run) >= run.length / 5),
    )
  );
}

/** After `before` bytes of something else, since those shift the whole of it. */
export function toBase64(text: string, before = 0): string {
  return btoa(' '.repeat(before) + String.fromCharCode(...new TextEncoder().encode(text)));
}

function findLogins(name: string, value: string): RegExpExecArray[] {
  return [...value.matchAll(URL_USER), ...(/proxy$/i.test(name) ? value.matchAll(BARE_USER) : [])];
}

function splitWords(name: string): string[] {
  return name
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .toUpperCase()
    .split(/[^A-Z]+/)
    .filter(Boolean);
}

function decodePercents(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    // A percent sign that stands for itself.
    return text;
  }
}
