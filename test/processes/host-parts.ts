import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { configSchema } from '../../src/config/schema/config';
import { JobLogs } from '../../src/processes/job-logs';
import { Processes } from '../../src/processes/processes';
import { Redactor } from '../../src/secrets/redaction';
import { shellTool } from '../../src/tools/shell/tool';
import { Workdirs } from '../../src/tools/workdirs';
import { census } from '../fixtures/process-census';
import { DIST, scratch } from '../fixtures/workspace';
import { stubHome } from '../fixtures/stub-home';

/** The process-owning parts of a host, in this process, on a scratch workspace. */
export function hostParts({ output, ...settings } = {}, { secrets = [], workspace = undefined } = {}) {
  const own = workspace ?? scratch();
  stubHome(own.env.HOME);
  // No profile to read makes for a quick login.
  vi.stubEnv('SHELL', '/usr/bin/true');
  const current = configSchema.parse({ output: { graceSeconds: 0.3, ...output }, ...settings });
  const base = { paths: own.paths, config: () => current };
  const parts = {
    ...base,
    processes: new Processes({ ...base, labelOf: String, runtime: { node: process.execPath, dist: DIST } }),
    logs: new JobLogs({ ...base, secrets: { known: () => secrets } }),
    redactor: new Redactor(() => secrets),
    workdirs: new Workdirs(own.paths),
  };
  onTestFinished(async () => {
    await parts.processes.close('stop');
    vi.unstubAllEnvs();
    if (!workspace) own.remove();
  });
  const session = { id: 'session', folder: own.folder, offers: () => true };
  const tool = shellTool(parts);

  /** Follows something that takes a dispatch, as the pipeline would. */
  function dispatch(action, callId = randomUUID()) {
    const stop = new AbortController();
    const done = action
      .run({ callId, signal: stop.signal, held() {} })
      .then((completion) => ({ ...completion, text: completion.result.content[0].text }));
    const printed = (text) => parts.logs.until(callId, text, AbortSignal.timeout(30_000));
    return { callId, done, printed, stop: (reason = 'cancelled') => (stop.abort(reason), done) };
  }

  return {
    ...parts,
    workspace: own,
    session,
    tool,
    shell(command) {
      const prepared = tool.prepare({ command }, session);
      return dispatch({ run: async (given) => (await prepared).run(given) });
    },
    adopt: async (wanted = () => true) =>
      (await tool.durable.adopt(wanted)).map((job) => dispatch(job, job.callId)),
    open: (file) => writeFileSync(join(own.folder, file), ''),
    wardens: () => census(`warden\\.js.*${own.root}`),
  };
}
