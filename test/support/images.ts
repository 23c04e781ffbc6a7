import { crc32, deflateSync } from 'node:zlib';
import { sha256 } from './file-server.ts';

export const COLOURS = { red: [220, 20, 20], green: [20, 160, 40], blue: [20, 50, 220], yellow: [245, 220, 10] };

/** Whether a point is inside. The image reaches from -1 to 1, downwards. */
export const SHAPES = {
  circle: (x, y) => Math.hypot(x, y) < 0.65,
  square: (x, y) => Math.max(Math.abs(x), Math.abs(y)) < 0.55,
  triangle: (x, y) => y < 0.55 && Math.abs(x) < (y + 0.65) * 0.58,
};

function makeChunk(type, data) {
  const body = Buffer.concat([Buffer.from(type), data]);
  return Buffer.concat([toBytes(data.length), body, toBytes(crc32(body))]);
}

function toBytes(number) {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(number);
  return bytes;
}

/** A PNG of a coloured shape on white. */
export function drawShape(colour = 'red', shape = 'circle', size = 16) {
  const places = Array.from({ length: size }, (_, at) => (2 * at + 1) / size - 1);
  const lines = places.map((y) => [
    0,
    ...places.flatMap((x) => (SHAPES[shape](x, y) ? COLOURS[colour] : [255, 255, 255])),
  ]);
  return Buffer.concat([
    Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'),
    makeChunk('IHDR', Buffer.concat([toBytes(size), toBytes(size), Buffer.from([8, 2, 0, 0, 0])])),
    makeChunk('IDAT', deflateSync(Buffer.from(lines.flat()))),
    makeChunk('IEND', Buffer.alloc(0)),
  ]);
}

export const toDataAddress = (bytes, type = 'image/png') => `data:${type};base64,${bytes.toString('base64')}`;

/** A circle of each colour, by its file's name. */
export const CIRCLES = Object.fromEntries(Object.keys(COLOURS).map((colour) => [`${colour}.png`, drawShape(colour)]));

/** The colour of one of those circles, from its bytes as base64. */
export const findColour = (data) =>
  Object.keys(COLOURS).find((colour) => CIRCLES[`${colour}.png`].toString('base64') === data);

/** A model that sees: it names the colours of the circles in all its messages. */
export const seeingModel = ({ messages }) =>
  messages.flatMap(({ parts = [] }) => parts.map(({ data }) => findColour(data))).join(' ') || 'nothing';

/** A file's name in a record. */
export const nameInRecord = (bytes, extension = 'png') => `files/${sha256(bytes)}.${extension}`;

export const PDF = Buffer.from('%PDF-1.4\n1 0 obj<</Type/Catalog>>endobj\ntrailer<</Root 1 0 R>>\n%%EOF\n');
export const WAV = Buffer.from(
  'RIFF$\0\0\0WAVEfmt \x10\0\0\0\x01\0\x01\0@\x1f\0\0@\x1f\0\0\x01\0\x08\0data\0\0\0\0',
  'latin1',
);
