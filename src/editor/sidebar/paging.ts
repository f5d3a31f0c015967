import { iconOnly, type Row } from './row';

/** How many rows a list starts with, and grows by. */
export const PAGE = 50;
/** Past this, a filter finds a call sooner than scrolling would. */
const MOST_ROWS = 1000;

export function longer(length: number): number {
  return Math.min(length + PAGE, MOST_ROWS);
}

interface List {
  id: string;
  /** Its id, filter and layout. A selected row is kept only while these are the same. */
  name: string;
  length: number;
}

/** Cuts a list to its length. The selected row stays, even once newer ones have pushed it out. */
export function pageOf(rows: Row[], { id, name, length }: List, selected?: Row): Row[] {
  const page: Row[] = rows.slice(0, length).map((row) => ({ ...row, list: name }));
  if (rows.length <= length) return page;
  if (selected?.list === name && !page.some(({ key }) => key === selected.key)) page.push({ ...selected });
  const last =
    length < MOST_ROWS
      ? { label: 'Show more', style: iconOnly('ellipsis'), opens: 'showMoreCalls' }
      : { label: 'Filter to find older calls', style: iconOnly('filter'), opens: 'filterCalls' };
  return [...page, { key: `more ${id}`, id, ...last }];
}
