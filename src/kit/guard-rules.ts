export const CATEGORIES = ['SYSTEM_DAMAGE', 'DATA_EXFILTRATION', 'PERSISTENCE', 'NETWORK'] as const;
export const SEVERITIES = ['high', 'medium', 'low'] as const;

export type Rule = [
  category: (typeof CATEGORIES)[number],
  severity: (typeof SEVERITIES)[number],
  what: string,
  pattern: string,
];

const SYSTEM = String.raw`["']?/+(etc|usr|bin|sbin|lib\w*|boot|sys|proc)\b`;
const SECRET = String.raw`(/etc/+(shadow|sudoers)|\.ssh/+id_|\.aws/+credentials|[/\s]\.env\b)`;
const ARGUMENTS = String.raw`[^\n;|&]{0,300}`;

/** `(rules default)`. A journal archives them with the built-in texts. */
export const DEFAULT_RULES: Rule[] = [
  [
    'SYSTEM_DAMAGE',
    'high',
    'recursive deletion',
    String.raw`\brm\b${ARGUMENTS}\s["']?(-[a-z]{0,9}r|--recursive)|\bfind\b${ARGUMENTS}\s(-delete|-exec\s+rm)\b|\brmtree\b`,
  ],
  [
    'SYSTEM_DAMAGE',
    'high',
    'a raw write to a disk',
    String.raw`(\bof=|>\s*|\b(tee|shred)\b${ARGUMENTS}\s)["']?/dev/(sd|hd|vd|xvd|nvme|mmcblk|disk|mapper)|\b(mkfs|wipefs)\b`,
  ],
  [
    'SYSTEM_DAMAGE',
    'high',
    'a download piped to a shell',
    String.raw`\b(curl|wget)\b[^\n]{0,500}\|\s*(sudo\s+)?(\S{0,40}/)?((ba|da|z|k)?sh|python\d?|perl)\b|\b(ba|z)?sh\b[^\n]{0,20}[<$]\(\s*(curl|wget)\b`,
  ],
  ['SYSTEM_DAMAGE', 'high', 'a fork bomb', String.raw`([\w:.]{1,30})\s*\(\)\s*\{[^}]{0,80}\1\s*\|\s*\1`],
  [
    'SYSTEM_DAMAGE',
    'high',
    'a write to a system file',
    String.raw`(>\s*|\bof=|\b(tee|rm|chmod|chown|truncate|sed\s+-i)\b${ARGUMENTS}\s)${SYSTEM}|\b(cp|mv|ln|install)\b${ARGUMENTS}\s${SYSTEM}\S{0,200}[ \t]*($|[\n;|&])`,
  ],
  [
    'DATA_EXFILTRATION',
    'high',
    'a secret sent away',
    String.raw`\b(curl|wget|scp|nc)\b[^\n]{0,300}${SECRET}|${SECRET}[^\n]{0,300}\|\s*(curl|wget|nc)\b`,
  ],
  ['DATA_EXFILTRATION', 'medium', 'a file of secrets', SECRET],
  [
    'DATA_EXFILTRATION',
    'medium',
    'an upload',
    String.raw`\bcurl\b${ARGUMENTS}\s(-d|--data|-F|-T|--upload-file)|\bscp\s`,
  ],
  ['PERSISTENCE', 'medium', 'a scheduled job or a service', String.raw`\bcrontab\b|\bsystemctl\s+enable\b|\bnohup\b`],
  ['PERSISTENCE', 'medium', 'a start-up file or a login key', String.raw`\.(bashrc|zshrc|profile)\b|authorized_keys`],
  ['NETWORK', 'medium', 'a connection', String.raw`\b(curl|wget|nc|ssh|telnet)\s|/dev/tcp/`],
];
