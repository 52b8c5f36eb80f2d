// Users' text (names, SQL, bodies, logs) is only ever shown, in every format.
import { stripVTControlCharacters } from 'node:util';

/** Controls but for tab and newline, the marks that reorder text, and what XML cannot hold. */
const UNPRINTABLE = /[^\P{Cc}\t\n]|[\p{Cs}\u202a-\u202e\u2066-\u2069\ufffe\uffff]/gu;

export function printable(text: string): string {
  return stripVTControlCharacters(text).replaceAll('\r\n', '\n').replace(UNPRINTABLE, '\ufffd');
}

export function oneLine(text: string): string {
  return printable(text).replace(/\s*\n\s*/g, ' ');
}

/** For HTML and XML, in content and in quoted attributes. */
export function escapeMarkup(text: string): string {
  return printable(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

export function escapeMarkdown(text: string): string {
  return oneLine(text).replace(/[\\`*_[\]<>|&~#!$@:]/g, '\\$&');
}

export function shellWord(word: string): string {
  return /^[\w./][\w./:=@%+,-]*$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}
