import { randomBytes } from 'node:crypto';
import * as vscode from 'vscode';
import * as z from 'zod';
import { plainLine } from '../plain-text';
import { html } from './html';
import { Throttle } from '../throttle';
import { type PageContent, PAGE_COMMANDS } from './components';
import { messageOf } from '../../errors/caught';

/** Reads what a page is about, and returns how to draw that at a given time. */
export type PageLoader = (id: string) => Promise<(now: number) => PageContent | Promise<PageContent>>;

const TICK_MS = 1000;

const messageSchema = z.union([
  z.literal('ready'),
  z.object({ command: z.enum(PAGE_COMMANDS), id: z.string() }),
]);

function frame(webview: vscode.Webview, media: vscode.Uri): string {
  const nonce = randomBytes(16).toString('hex');
  const address = (file: string) => webview.asWebviewUri(vscode.Uri.joinPath(media, file)).toString();
  const policy = `default-src 'none'; img-src data:; style-src 'nonce-${nonce}'; script-src 'nonce-${nonce}'; base-uri 'none'; form-action 'none'`;
  return html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta http-equiv="Content-Security-Policy" content="${policy}" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <link rel="stylesheet" nonce="${nonce}" href="${address('pages.css')}" />
        <link rel="stylesheet" nonce="${nonce}" href="${address('pages.charts.css')}" />
      </head>
      <body>
        <main></main>
        <script nonce="${nonce}" src="${address('pages.js')}"></script>
      </body>
    </html>`.source;
}

/** One editor tab that shows one call or session at a time, and updates while it is visible. It comes back after a reload. */
export class PageTab implements vscode.Disposable {
  private readonly throttle = new Throttle(() => this.update());
  private panel: vscode.WebviewPanel | undefined;
  private id = '';
  /** Undefined once the history may have changed. */
  private renderer: ReturnType<PageLoader> | undefined;
  private sent: string[] = [];
  private read: PageLoader | undefined;
  private readonly serializer: vscode.Disposable;

  constructor(
    private readonly viewType: string,
    private readonly media: vscode.Uri,
  ) {
    this.serializer = vscode.window.registerWebviewPanelSerializer(viewType, {
      deserializeWebviewPanel: (panel, state) => Promise.resolve(this.revive(panel, state)),
    });
  }

  /** While the window changes hosts there is nothing to read from, and the page stays as it is. */
  readFrom(read: PageLoader | undefined): void {
    this.read = read;
    this.refresh();
  }

  /** What it is about may have changed. */
  refresh(): void {
    this.renderer = undefined;
    if (this.panel) this.throttle.request();
  }

  /** What it shows, while it is the active editor. */
  get activeId(): string | undefined {
    return this.panel?.active ? this.id : undefined;
  }

  show(id: string, { preserveFocus = false } = {}): void {
    if (id !== this.id) this.sent = [];
    this.id = id;
    if (this.panel) this.panel.reveal(undefined, preserveFocus);
    else {
      const place = { viewColumn: vscode.ViewColumn.Active, preserveFocus };
      this.take(
        vscode.window.createWebviewPanel(this.viewType, 'Callkeeper', place, { enableFindWidget: true }),
      );
    }
    this.renderer = undefined;
    this.throttle.runNow();
  }

  /** The tab stays, for VS Code to restore. */
  dispose(): void {
    this.throttle.dispose();
    this.serializer.dispose();
  }

  /** VS Code revives a tab only when it comes into view, by when another may have taken its place. */
  private revive(panel: vscode.WebviewPanel, state: unknown): void {
    const id = z.object({ id: z.string() }).safeParse(state).data?.id;
    if (id === undefined) return void panel.dispose();
    this.panel?.dispose();
    this.id = id;
    this.take(panel);
  }

  private take(panel: vscode.WebviewPanel): void {
    this.panel = panel;
    panel.iconPath = vscode.Uri.joinPath(this.media, 'icon.svg');
    panel.webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [this.media] };
    panel.webview.html = frame(panel.webview, this.media);
    const messages = panel.webview.onDidReceiveMessage((message) => this.receive(message));
    panel.onDidDispose(() => {
      messages.dispose();
      this.panel = this.renderer = undefined;
      this.sent = [];
    });
  }

  private receive(raw: unknown): void {
    const message = messageSchema.safeParse(raw).data;
    // A page is loaded anew each time that its tab comes into view.
    if (message === 'ready') {
      this.sent = [];
      this.throttle.runNow();
    } else if (message) void vscode.commands.executeCommand(`callkeeper.${message.command}`, message.id);
  }

  private async update(): Promise<number | undefined> {
    const { panel, id, read } = this;
    if (!panel?.visible || !read) return undefined;
    const { title, sections, running } = await (this.renderer ??= read(id))
      .then((render) => render(Date.now()))
      .catch((error: unknown): PageContent => ({
        title: 'Callkeeper',
        sections: [html`<h1>This could not be read</h1>`, html`<p>${messageOf(error)}</p>`],
      }));
    if (panel !== this.panel || id !== this.id) return undefined;

    panel.title = plainLine(title, 40);
    const sources = sections.map((section) => html`${section}`.source);
    const changes = sources.map((source, index) => (source === this.sent[index] ? null : source));
    this.sent = sources;
    if (changes.some((change) => change !== null)) void panel.webview.postMessage({ id, changes });
    return running ? TICK_MS : undefined;
  }
}
