import { stringify } from 'csv-stringify/sync';
import { asText, type Json } from '../../base/json.js';
import { numberIn } from '../../syntax/form.js';

export function renderCsv(rows: Json[][], delimiter = ','): string {
  return stringify(
    rows.map((cells) => cells.map(csvCell)),
    { quoted_match: /[;\t\r]/, delimiter },
  );
}

function csvCell(value: Json): string {
  const text = asText(value);
  // A spreadsheet would run a cell that starts like a formula. The library's own guard would also mark numbers like -5.
  return /^\s*[=+@-]|^[\t\r]/.test(text) && numberIn(text) === undefined ? `'${text}` : text;
}
