import type { Option } from '../choose';
import type { StatusStyle } from '../pages/status-style';

/** A row of a view, as data. Its texts may come from anybody, and are shown as plain text. */
export interface Row {
  /** Unique in its view, and the same from one update to the next. */
  key: string;
  /** What a command that is given this row acts on: a call, a session, a helper or a tool. */
  id?: string;
  label: string;
  description?: string;
  /** What a screen reader says in place of the label, and of the description. */
  spokenLabel?: string;
  spoken?: string;
  tooltip?: string;
  /** A screen reader says its words, where others see the icon. */
  style: StatusStyle;
  /** What package.json's menus match on. */
  tags?: (string | false)[];
  /** What a click does: `callkeeper.<opens>`, given this row. */
  opens?: string;
  /** The list that it is in, where a view cuts its lists short. */
  list?: string;
  /** The state of its switch, if it has one. */
  on?: boolean;
  /** They are asked for only while the row is expanded, and again when it or `stamp` has changed. */
  children?: { stamp: unknown; expanded?: boolean; rows(): Row[] | Promise<Row[]> };
}

/** A row in a quick-pick, which has room for the whole of what a view shortens. */
export function optionOf({ id = '', label, spokenLabel, spoken, description, style }: Row): Option<string> {
  return { value: id, label: spokenLabel ?? label, description: spoken ?? description, icon: style.icon };
}

/** The style of a row that has no state to show. */
export function iconOnly(icon: string): StatusStyle {
  return { icon, words: '', tone: 'neutral' };
}
