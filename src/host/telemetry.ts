import type { Config } from '../config/schema/config';
import type { Secrets } from '../secrets/secrets';
import { expandText } from '../config/variables';
import type { Fetch } from '../network/network';
import type { Journal } from '../records/journal';

type Exporter = { close(): Promise<void> } | undefined;

/** Keeps the span exporter in step with the config. Its code is loaded only once it is switched on. */
export class Telemetry {
  private settings = '';
  private exporter: Promise<Exporter> = Promise.resolve(undefined);

  constructor(
    private readonly journal: Journal,
    private readonly secrets: Secrets,
    private readonly fetch: Fetch,
  ) {}

  async follow({ telemetry }: Config): Promise<void> {
    const settings = JSON.stringify(telemetry);
    if (settings === this.settings) return;
    this.settings = settings;
    this.exporter = this.close()
      .then(() => this.start(telemetry))
      .catch((error: Error) => void console.error(`Callkeeper exports no spans: ${error.message}`));
    await this.exporter;
  }

  async close(): Promise<void> {
    await (await this.exporter)?.close();
  }

  private async start({ endpoint, headers: written }: Config['telemetry']): Promise<Exporter> {
    if (!endpoint) return undefined;
    const context = { folder: undefined, env: process.env, secrets: this.secrets };
    const headers: Record<string, string> = {};
    for (const [name, value] of Object.entries(written))
      headers[name] = await expandText(value, 'telemetry', context);
    const { exportSpans } = await import('../records/spans');
    return exportSpans({ journal: this.journal, endpoint, headers, fetch: this.fetch });
  }
}
