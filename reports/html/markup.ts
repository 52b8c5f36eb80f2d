import { escapeMarkup } from '../text.ts';

/** Markup that is safe to put into a page. Only `html` makes it. */
class Markup {
  constructor(readonly text: string) {}
}
export type Html = Markup;

type Part = Html | string | number | false | undefined | Part[];

/** A template in which every value is text, unless it is itself made by `html`. False and undefined give nothing. */
export function html(strings: TemplateStringsArray, ...parts: Part[]): Html {
  return new Markup(strings.map((string, index) => string.replace(/\n\s*/g, ' ') + render(parts[index])).join(''));
}

function render(part: Part): string {
  if (part instanceof Markup) return part.text;
  if (Array.isArray(part)) return part.map(render).join('');
  return part === false || part === undefined ? '' : escapeMarkup(String(part));
}

/** To a file of the out folder. No path can become another kind of address. */
export function fileLink(path: string, text: string): Html {
  return html`<a href="./${path.split(/[\\/]/).map(encodeURIComponent).join('/')}">${text}</a>`;
}
