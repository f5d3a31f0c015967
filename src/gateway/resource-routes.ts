import { LRUCache } from 'lru-cache';
import { appUriOf } from '../helpers/catalog/app-meta';
import type { Helpers } from '../helpers/helpers';
import type { ToolResult } from '../contracts/tool';
import { matchesUriTemplate } from '../patterns/uri-template';
import type { AgentSession } from './agent-session';

/** A resource under the URI that its helper knows. */
export interface Route {
  readonly helper: string;
  readonly uri: string;
}

/** An app's URI must keep its scheme. */
const QUALIFIED = /^(?:callkeeper:\/\/helpers|ui:\/\/callkeeper-helpers)\/([^/]+)\/(.+)$/s;
const REMEMBERED_LINKS = 1000;
/** For each helper, so that one with a huge list cannot make every lookup slow. */
const TEMPLATE_CHARACTERS_TRIED = 32_768;

const qualified = ({ helper, uri }: Route) => `callkeeper://helpers/${encodeURIComponent(helper)}/${uri}`;

/**
 * Which helper a URI belongs to, for one session. URIs pass unchanged, so that links in results work;
 * only one that an earlier helper also lists is qualified.
 */
export class ResourceRoutes {
  /** The helpers whose apps this session has read, or whose tools have opened one. */
  readonly openedApps = new Set<string>();
  private readonly links = new LRUCache<string, string>({ max: REMEMBERED_LINKS });

  constructor(
    private readonly helpers: Pick<Helpers, 'resources' | 'templates' | 'tools'>,
    private readonly session: Pick<AgentSession, 'helper' | 'sees'>,
  ) {}

  resources() {
    return this.offered(this.helpers.resources(), 'uri');
  }

  templates() {
    return this.offered(this.helpers.templates(), 'uriTemplate');
  }

  /** The URI under which an agent finds the app that a helper's tool names. */
  offeredAppUri(helper: string, uri: string): string {
    if (this.known(uri)?.helper === helper) return uri;
    return `ui://callkeeper-helpers/${encodeURIComponent(helper)}/${uri}`;
  }

  /** A result may link to a resource that no list names. */
  noteLinks(helper: string, { content }: ToolResult): void {
    for (const block of content) {
      const uri =
        block.type === 'resource_link' ? block.uri : block.type === 'resource' && block.resource.uri;
      if (uri && !uri.startsWith('callkeeper:')) this.links.set(uri, helper);
    }
  }

  /** Takes a URI or a template. One that no helper has named goes to the first that uses its scheme. */
  find(uri: string): Route | undefined {
    const known = this.known(uri);
    const scheme = uri.slice(0, uri.indexOf(':') + 1);
    if (known || scheme === '' || QUALIFIED.test(uri)) return known;
    const helper = this.listed().find((entry) => entry.uri.startsWith(scheme))?.helper;
    return helper === undefined ? undefined : { helper, uri };
  }

  /** Like `find`, without its fallback to the URI's scheme. */
  known(uri: string): Route | undefined {
    if (this.session.helper !== undefined) return { helper: this.session.helper, uri };
    const [, named, own] = QUALIFIED.exec(uri) ?? [];
    const listed = this.listed();
    if (own !== undefined) {
      const owner = listed.find(({ helper }) => encodeURIComponent(helper) === named);
      return owner && { helper: owner.helper, uri: own };
    }
    const helper =
      listed.find((entry) => entry.uri === uri)?.helper ?? this.links.get(uri) ?? this.byTemplate(uri);
    return helper === undefined ? undefined : { helper, uri };
  }

  private byTemplate(uri: string): string | undefined {
    const tried = new Map<string, number>();
    return this.helpers.templates().find(({ helper, definition }) => {
      tried.set(helper, (tried.get(helper) ?? 0) + definition.uriTemplate.length);
      return (
        (tried.get(helper) ?? 0) <= TEMPLATE_CHARACTERS_TRIED &&
        matchesUriTemplate(definition.uriTemplate, uri)
      );
    })?.helper;
  }

  private listed(): Route[] {
    return [
      ...this.helpers.resources().map(({ helper, definition }) => ({ helper, uri: definition.uri })),
      ...this.helpers.templates().map(({ helper, definition }) => ({ helper, uri: definition.uriTemplate })),
      // A helper need not list its apps.
      ...this.helpers.tools().flatMap(({ helper, definition }) => {
        const uri = appUriOf(definition);
        return helper && uri ? [{ helper, uri }] : [];
      }),
    ];
  }

  private offered<Key extends string, Definition extends Record<Key, string>>(
    entries: readonly { helper: string; definition: Definition }[],
    key: Key,
  ): Definition[] {
    const owners = new Map<string, string>();
    return entries
      .filter(({ helper }) => this.session.sees(helper))
      .map(({ helper, definition }) => {
        const uri = definition[key];
        if (!owners.has(uri)) owners.set(uri, helper);
        return owners.get(uri) === helper ? definition : { ...definition, [key]: qualified({ helper, uri }) };
      });
  }
}
