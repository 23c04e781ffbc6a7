import { isUtf8 } from 'node:buffer';
import type { FileMetaData, SchemaElement, SchemaTree } from 'hyparquet';
import { isListLike, isMapLike } from 'hyparquet/src/schema.js';
import { MEGABYTE } from '../../base/files.js';
import type { Json, JsonObject } from '../../base/json.js';
import { findMediaType, identifyFile, MAX_FILE_MEGABYTES } from '../../journal/files/file-content.js';
import { type FileRef, isFileRef } from '../../journal/files/file-ref.js';
import { markBytes } from '../bytes.js';

/** Is shown each image or other file, which the row only names. */
export type OnFile = (bytes: Buffer, file: FileRef) => void;

/** The library would divide a decimal in binary floating point, so it is asked for the stored digits instead. */
export function withRawDecimals(metadata: FileMetaData): FileMetaData {
  const schema = metadata.schema.map((element) =>
    findScale(element) === undefined ? element : { ...element, converted_type: undefined, logical_type: undefined },
  );
  return { ...metadata, schema };
}

/** A decoded value as JSON, by its column's type. What JSON would round becomes text. */
export function convertValue(value: unknown, node: SchemaTree | undefined, onFile?: OnFile): Json {
  if (value === null || value === undefined) return null;
  if (typeof value === 'string' || typeof value === 'boolean') return value;
  if (Array.isArray(value)) return value.map((member) => convertValue(member, node, onFile));
  const repeated = node?.children[0];
  if (node && isListLike(node)) return convertValue(value, repeated?.children[0] ?? repeated, onFile);
  if (typeof value === 'number' || typeof value === 'bigint' || value instanceof Uint8Array)
    return convertScalar(value, node?.children.length === 0 ? node.element : undefined, onFile);
  if (value instanceof Date) return value.toJSON();
  const findChild = (key: string): SchemaTree | undefined =>
    node && isMapLike(node) ? repeated?.children[1] : node?.children.find(({ element }) => element.name === key);
  const fields = Object.entries(value).map(([key, member]) => [key, convertValue(member, findChild(key), onFile)]);
  const struct: JsonObject = Object.fromEntries(fields);
  // Hugging Face's image column also has the name that the file once had, which may give its class away.
  return isFileRef(struct.bytes) && 'path' in struct ? struct.bytes : struct;
}

/** A day has no time and no zone. */
export function formatDate(days: number): string {
  return new Date(days * 86_400_000).toJSON()?.split('T')[0] ?? '';
}

function convertScalar(value: number | bigint | Uint8Array, element: SchemaElement | undefined, onFile?: OnFile): Json {
  const scale = element && findScale(element);
  if (scale !== undefined)
    return convertDecimal(value instanceof Uint8Array ? parseSigned(value) : BigInt(value), scale);
  if (value instanceof Uint8Array)
    return convertBytes(Buffer.from(value.buffer, value.byteOffset, value.length), onFile);
  const type = element?.logical_type;
  if (type?.type === 'TIME') return formatTime(Number(value) / { MILLIS: 1, MICROS: 1e3, NANOS: 1e6 }[type.unit]);
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (!Number.isFinite(value)) return Number.isNaN(value) ? null : String(value);
  if (type?.type === 'FLOAT16') return findShortest(value, roundToFloat16);
  return element?.type === 'FLOAT' ? findShortest(value, Math.fround) : value + 0;
}

function findScale({ converted_type: converted, logical_type: logical, scale }: SchemaElement): number | undefined {
  if (logical?.type === 'DECIMAL') return logical.scale;
  return converted === 'DECIMAL' ? (scale ?? 0) : undefined;
}

/** Big-endian, in two's complement. */
function parseSigned(bytes: Uint8Array): bigint {
  return BigInt.asIntN(bytes.length * 8, BigInt(`0x0${Buffer.from(bytes).toString('hex')}`));
}

function convertDecimal(unscaled: bigint, scale: number): Json {
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, '0');
  const [whole, decimals] = [digits.slice(0, digits.length - scale), digits.slice(digits.length - scale)];
  const text = `${unscaled < 0n ? '-' : ''}${whole}${`.${decimals}`.replace(/\.?0*$/, '')}`;
  return String(Number(text)) === text ? Number(text) : text;
}

/** Some writers store text without saying so. */
function convertBytes(bytes: Buffer, onFile?: OnFile): Json {
  const text = isUtf8(bytes) ? bytes.toString() : undefined;
  if (text !== undefined && !/(?![\t\n\r])\p{Cc}|^%PDF-/u.test(text)) return text;
  const mediaType = bytes.length <= MAX_FILE_MEGABYTES * MEGABYTE && findMediaType(bytes);
  if (!mediaType) return markBytes(bytes.length);
  const file = identifyFile(bytes, mediaType);
  onFile?.(bytes, file);
  return file;
}

function formatTime(milliseconds: number): string {
  return new Date(milliseconds).toISOString().slice(11, -1).replace('.000', '');
}

/** The number with the fewest digits that is stored as this one, which is what its writer meant: 0.01, not 0.00999…. */
function findShortest(value: number, round: (value: number) => number): number {
  for (let digits = 1; digits <= 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (round(short) !== value) continue;
    // A value like 0.15625 lies halfway between two shorter ones, and is itself what was meant.
    const longer = value.toExponential(digits);
    return Number(longer) === value && longer.includes('5e') ? value : short + 0;
  }
  return value;
}

/** Node 20 has no Math.f16round. A float16 has 10 bits after its leading one, and a tie goes to the even neighbour. */
function roundToFloat16(value: number): number {
  const step = 2 ** (Math.max(Math.floor(Math.log2(Math.abs(value))), -14) - 10);
  const nearest = Math.round(value / step);
  return (nearest - value / step === 0.5 && nearest % 2 !== 0 ? nearest - 1 : nearest) * step;
}
