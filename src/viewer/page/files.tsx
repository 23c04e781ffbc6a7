import type { JSX } from 'preact';
import { describeFile, type FileRef, toDataAddress } from '../../journal/files/file-ref.js';

/** The images among these that the page holds, and the names of the rest. */
export function Files({ files }: { files: FileRef[] }): JSX.Element | null {
  if (files.length === 0) return null;
  return (
    <div class="files">
      {files.map((file, at) => {
        const data = document.getElementById(`file-${file.$file}`)?.textContent;
        return data ? (
          <img key={at} src={toDataAddress({ ...file, data })} alt={describeFile(file)} title={describeFile(file)} />
        ) : (
          <code key={at}>{describeFile(file)} is in the record's folder files/</code>
        );
      })}
    </div>
  );
}
