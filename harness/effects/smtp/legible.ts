// A rough decoding of a mail, enough to tell whose step it is. The effect itself is counted by a MIME parser, which
// cannot answer while a frame waits.

/** A soft line break, or the seam between two encoded words of a header. Either can fall within an id. */
const SEAM = /=\r?\n|\?=\s+=\?[\w-]+\?Q\?/gi;

const fromQuotedPrintable = (text: string): string =>
  text
    .replace(SEAM, '')
    .replaceAll('_', ' ')
    .replace(/=([\dA-F]{2})/g, (_, byte: string) => String.fromCharCode(parseInt(byte, 16)));

const fromBase64 = (text: string): string => Buffer.from(text, 'base64').toString('latin1');

/** The mail as it is, and as each encoding would have it. */
export function legible(mail: string): string {
  const paragraphs = mail.split(/\n(?:\r?\n|--)/).filter((paragraph) => !/[^\w+/=\r\n]/.test(paragraph));
  const words = mail.match(/(?<=\?B\?)[\w+/=]+/gi) ?? [];
  return [mail, fromQuotedPrintable(mail), words.map(fromBase64).join(''), ...paragraphs.map(fromBase64)].join(' ');
}
