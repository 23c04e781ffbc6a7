const MAX_NAME_BYTES = 255;
const MAX_PATH_LENGTH = 1000;

/** A path below some folder, in its plain form; or nothing, if it could lead anywhere else. */
export function relativePath(text: string): string | undefined {
  const parts = text.split('/').filter((part) => part !== '' && part !== '.');
  const isOdd = text.length > MAX_PATH_LENGTH || /^\/|^[a-z]:|[\\\p{Cc}\p{Cs}]/iu.test(text);
  return isOdd || parts.length === 0 || parts.some((part) => part === '..' || Buffer.byteLength(part) > MAX_NAME_BYTES)
    ? undefined
    : parts.join('/');
}
