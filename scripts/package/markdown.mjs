import { fromMarkdown } from 'mdast-util-from-markdown';

const isRelative = (url) => !/^([a-z][a-z\d+.-]*:|\/\/)/i.test(url);

/**
 * Calls `rewrite` for each relative link and picture, with its `url`, its `label` as Markdown, and `isPicture`.
 * What it returns takes the place of the whole link. If it returns nothing, the link stays.
 */
export function rewriteRelativeLinks(markdown, rewrite) {
  const root = fromMarkdown(markdown);
  const definitions = root.children.filter(({ type }) => type === 'definition');
  const between = (from, to, children) =>
    children
      .map((child, index) => {
        const gap = markdown.slice(
          children[index - 1]?.position.end.offset ?? from,
          child.position.start.offset,
        );
        return gap + textOf(child);
      })
      .join('') + markdown.slice(children.at(-1)?.position.end.offset ?? from, to);

  function textOf({ type, url, identifier, alt, children = [], position: { start, end } }) {
    url ??= definitions.find((definition) => definition.identifier === identifier)?.url;
    const isPicture = type.startsWith('image');
    const whole = () => between(start.offset, end.offset, children);
    if (!(isPicture || type.startsWith('link')) || !isRelative(url)) return whole();
    const label = isPicture
      ? alt.replace(/[[\]]/g, '\\$&')
      : between(children[0]?.position.start.offset ?? 0, 0, children);
    return rewrite({ url, label, isPicture }) ?? whole();
  }
  return between(0, markdown.length, root.children);
}
