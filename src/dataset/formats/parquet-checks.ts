import { crc32 } from 'node:zlib';
import type { AsyncBuffer, FileMetaData, RowGroup } from 'hyparquet';
import { deserializeTCompactProtocol } from 'hyparquet/src/thrift.js';

/** The library trusts these numbers, and with damaged ones fails where no caller can catch it. */
export function checkFooter({ row_groups: groups, num_rows: rows }: FileMetaData, bytes: number): void {
  const places = groups
    .flatMap(({ columns }) => columns)
    .flatMap(({ meta_data: column }) => [
      column?.data_page_offset,
      column?.dictionary_page_offset ?? 0n,
      column?.total_compressed_size,
    ]);
  const areInFile = places.every((place) => typeof place === 'bigint' && place >= 0 && place <= bytes);
  if (!areInFile || groups.reduce((sum, group) => sum + group.num_rows, 0n) !== rows)
    throw new Error('its footer is damaged');
}

/** Holds each page to its checksum, if its writer gave it one. The library does not. */
export async function checkPages(file: AsyncBuffer, group: RowGroup): Promise<void> {
  for (const { meta_data: column } of group.columns) {
    if (!column) continue;
    const start = Number(column.dictionary_page_offset || column.data_page_offset);
    const chunk = await file.slice(start, start + Number(column.total_compressed_size));
    const reader = { view: new DataView(chunk), offset: 0 };
    const page = `a page of the column "${column.path_in_schema[0]}"`;
    while (reader.offset < chunk.byteLength - 1) {
      // In the format's PageHeader, field 3 is compressed_page_size and field 4 is crc.
      const { field_3: size, field_4: checksum } = deserializeTCompactProtocol(reader);
      if (!(size >= 0 && reader.offset + size <= chunk.byteLength)) throw new Error(`${page} is damaged`);
      if (checksum !== undefined && crc32(new Uint8Array(chunk, reader.offset, size)) !== checksum >>> 0)
        throw new Error(`${page} fails its checksum`);
      reader.offset += size;
    }
  }
}
