import type { JSX } from 'preact';
import { useContext } from 'preact/hooks';
import { describeFile, type FileRef } from '../../../journal/files/file-ref.js';
import { Source } from './source.js';

/** The images among these that the page holds, and the names of the rest. */
export function Files({ files }: { files: FileRef[] }): JSX.Element | null {
  const source = useContext(Source);
  if (files.length === 0) return null;
  return (
    <div class="files">
      {files.map((file, at) => {
        const image = source.findImage(file);
        return image ? (
          <img key={at} src={image} alt={describeFile(file)} title={describeFile(file)} />
        ) : (
          <code key={at}>{describeFile(file)} is in the record's folder files/</code>
        );
      })}
    </div>
  );
}
