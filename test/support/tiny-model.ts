import { writeFileSync } from 'node:fs';
import seedrandom from 'seedrandom';

const [WIDTH, INNER, BLOCKS, ALIGNMENT] = [64, 128, 2, 32];
const CHAT_TEMPLATE =
  "{% for m in messages %}<|im_start|>{{ m['role'] }}\n{{ m['content'] }}<|im_end|>\n{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}";

const fixed = (size, write) => (value) => {
  const bytes = Buffer.alloc(size);
  bytes[write](size === 8 ? BigInt(value) : value);
  return bytes;
};
const [u32, i32, f32, u64] = [
  fixed(4, 'writeUInt32LE'),
  fixed(4, 'writeInt32LE'),
  fixed(4, 'writeFloatLE'),
  fixed(8, 'writeBigUInt64LE'),
];
const string = (text) => Buffer.concat([u64(Buffer.byteLength(text)), Buffer.from(text)]);
const TYPES = {
  u32: [4, u32],
  i32: [5, i32],
  f32: [6, f32],
  bool: [7, (value) => Buffer.of(Number(value))],
  string: [8, string],
};

function keyValue([name, type, value]) {
  const [code, encode] = TYPES[type];
  const body = Array.isArray(value)
    ? [u32(9), u32(code), u64(value.length), ...value.map(encode)]
    : [u32(code), encode(value)];
  return Buffer.concat([string(name), ...body]);
}

/** Writes a GGUF file with seeded random weights. It talks nonsense, but a real server runs it like any other. */
export function writeTinyModel(file, { seed = 'tiny', repeats = false, says = '', context = 4096 } = {}) {
  const range = (count, make) => Array.from({ length: count }, (_, index) => make(index));
  const tokens = [
    ['<unk>', 2],
    ...['<s>', '</s>', '<|im_start|>', '<|im_end|>'].map((text) => [text, 3]),
    ...range(256, (byte) => [`<0x${byte.toString(16).toUpperCase().padStart(2, '0')}>`, 6]),
    ['▁', 1],
    ...range(94, (index) => [String.fromCharCode(33 + index), 1]),
    // One token may be a whole text, which the model then always says.
    ...(says ? [[says, 1]] : []),
  ];
  const sizes = {
    context_length: context,
    embedding_length: WIDTH,
    block_count: BLOCKS,
    feed_forward_length: INNER,
    'attention.head_count': 4,
    'attention.head_count_kv': 4,
    'rope.dimension_count': 16,
    vocab_size: tokens.length,
  };
  const keys = [
    ['general.architecture', 'string', 'llama'],
    ...Object.entries(sizes).map(([name, size]) => [`llama.${name}`, 'u32', size]),
    ['llama.attention.layer_norm_rms_epsilon', 'f32', 1e-5],
    ['tokenizer.ggml.model', 'string', 'llama'],
    ['tokenizer.ggml.tokens', 'string', tokens.map(([text]) => text)],
    ['tokenizer.ggml.scores', 'f32', tokens.map(() => 0)],
    ['tokenizer.ggml.token_type', 'i32', tokens.map(([, type]) => type)],
    ...['unknown', 'bos', 'eos'].map((name, id) => [`tokenizer.ggml.${name}_token_id`, 'u32', id]),
    ['tokenizer.ggml.add_bos_token', 'bool', true],
    ['tokenizer.ggml.add_space_prefix', 'bool', false],
    ['tokenizer.chat_template', 'string', CHAT_TEMPLATE],
  ];

  const random = seedrandom(seed);
  const noise = (scale) => () => (random() - 0.5) * scale;
  const rowOf = (index) => tokens[Math.floor(index / WIDTH)];
  // The favoured quote and brace let a string, and so a reply of JSON, end soon.
  const favour = (text) =>
    repeats || says ? Number(text === (says || 'a')) : ({ '"': 0.09, '}': 0.06, ']': 0.06 }[text] ?? 0);
  const tensors = [
    ['token_embd', [WIDTH, tokens.length], () => 1 + noise(3)()],
    [
      'output',
      [WIDTH, tokens.length],
      (index) => (rowOf(index)[1] === 1 ? 0.05 + favour(rowOf(index)[0]) + noise(0.5)() : 0),
    ],
    ['output_norm', [WIDTH], () => 1],
    ...range(BLOCKS, (block) => [
      ...['attn_norm', 'ffn_norm'].map((name) => [`blk.${block}.${name}`, [WIDTH], () => 1]),
      ...['q', 'k', 'v', 'output'].map((name) => [`blk.${block}.attn_${name}`, [WIDTH, WIDTH], noise(0.2)]),
      ...['gate', 'up'].map((name) => [`blk.${block}.ffn_${name}`, [WIDTH, INNER], noise(0.2)]),
      [`blk.${block}.ffn_down`, [INNER, WIDTH], noise(0.2)],
    ]).flat(),
  ];

  let offset = 0;
  const data = tensors.map(([, shape, weight]) =>
    Buffer.from(Float32Array.from(range(shape[0] * (shape[1] ?? 1), weight)).buffer),
  );
  const infos = tensors.map(([name, shape], index) => {
    const info = Buffer.concat([string(`${name}.weight`), u32(shape.length), ...shape.map(u64), u32(0), u64(offset)]);
    offset += data[index].length;
    return info;
  });
  const head = Buffer.concat([
    Buffer.from('GGUF'),
    u32(3),
    u64(tensors.length),
    u64(keys.length),
    ...keys.map(keyValue),
    ...infos,
  ]);
  writeFileSync(
    file,
    Buffer.concat([head, Buffer.alloc((ALIGNMENT - (head.length % ALIGNMENT)) % ALIGNMENT), ...data]),
  );
}
