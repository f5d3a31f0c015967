// The package's Markdown: the manual, for the editor's preview, and the tabs of the Extensions view.
import { cpSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, posix, sep } from 'node:path';
import { rewriteRelativeLinks } from './markdown.mjs';

const WHERE_THE_MANUAL_IS = 'To read the manual, run **Callkeeper: Open Manual** from the Command Palette.';

/**
 * Copies the README, every page in docs/ and whatever they link to. A link to something that does not exist is
 * left as it is, for the package's test to find.
 */
export function writeManual(source, manual) {
  const docs = readdirSync(join(source, 'docs'), { recursive: true })
    .filter((name) => name.endsWith('.md'))
    .map((name) => posix.join('docs', ...name.split(sep)));
  const pages = new Set(['README.md', ...docs]);
  const copy = (from, to = from) => cpSync(join(source, from), join(manual, to));

  for (const page of pages) {
    const folder = posix.dirname(page);
    const text = rewriteRelativeLinks(
      readFileSync(join(source, page), 'utf8'),
      ({ url, label, isPicture }) => {
        const path = decodeURIComponent(url.replace(/[#?].*/, ''));
        const file = posix.join(folder, path);
        const stats =
          path && !file.startsWith('../') && statSync(join(source, file), { throwIfNoEntry: false });
        if (!stats) return undefined;
        if (stats.isDirectory()) return label;
        if (isPicture && path.startsWith('../')) {
          // Outside the workspace, the preview shows only pictures in or below the page's folder.
          copy(file, posix.join(folder, file));
          return `![${label}](${encodeURI(file)})`;
        }
        if (file.endsWith('.md')) pages.add(file);
        else copy(file);
        return undefined;
      },
    );
    mkdirSync(dirname(join(manual, page)), { recursive: true });
    writeFileSync(join(manual, page), text);
  }
}

/**
 * The Extensions view follows only http, https and mailto links, and shows only https pictures: never a file of
 * the extension. So links become their text, and pictures go.
 */
export function withoutRelativeLinks(markdown) {
  return rewriteRelativeLinks(markdown, ({ label, isPicture }) => (isPicture ? '' : label));
}

/** Says it after the opening paragraph, and under the heading of the manual's own section. */
export function withManualHint(readme) {
  return readme
    .replace(/^# .*\s+(.+\r?\n)+/, `$&\n${WHERE_THE_MANUAL_IS}\n`)
    .replace(/^## (The )?(Manual|Documentation|Docs)\b.*\r?\n/im, `$&\n${WHERE_THE_MANUAL_IS}\n`);
}
