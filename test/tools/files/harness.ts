import { rgPath } from '@vscode/ripgrep';
import { randomUUID } from 'node:crypto';
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Changes } from '../../../src/changes/changes';
import { diffsOf } from '../../../src/changes/review';
import { ChangeStore } from '../../../src/changes/store/change-store';
import { configSchema } from '../../../src/config/schema/config';
import { Processes } from '../../../src/processes/processes';
import { textOf } from '../../../src/contracts/results';
import { SessionLimits } from '../../../src/agents/rules/session-limits';
import { Boundaries } from '../../../src/tools/files/boundaries';
import { FileTools } from '../../../src/tools/files/tools';
import { NO_AGENT } from '../../../src/contracts/session';
import { Workdirs } from '../../../src/tools/workdirs';
import { DIST, scratch } from '../../fixtures/workspace';

/** The file tools of a scratch workspace, with real processes, called as the pipeline calls them. */
export function fileTools() {
  const space = scratch();
  const { paths } = space;
  const realHome = process.env.HOME;
  process.env.HOME = space.env.HOME;
  let config = configSchema.parse({});
  const processes = new Processes({
    paths,
    runtime: { node: process.execPath, dist: DIST },
    config: () => config,
  });
  const unsaved = new Set();
  const opened = [];

  function openHost() {
    const workdirs = new Workdirs(paths);
    const store = new ChangeStore(paths, () => config);
    const files = new FileTools({
      store,
      paths,
      config: () => config,
      boundaries: new Boundaries({
        paths,
        config: () => config,
        configFiles: () => [
          join(space.folder, '.vscode/callkeeper.json'),
          join(space.folder, 'trusted.json'),
        ],
        agentLimits: new SessionLimits(paths),
      }),
      processes,
      workdirs,
      ripgrep: async () => rgPath,
      isUnsaved: (path) => unsaved.has(path),
    });
    opened.push(files);
    const changes = new Changes({
      paths,
      store,
      remote: files.edits.remote,
      isUnsaved: (path) => unsaved.has(path),
    });
    const textIn = (side) => side?.read()?.toString();
    const changesOf = (call) =>
      diffsOf(store, { call }).map(({ path, before, after }) => ({
        path,
        before: textIn(before),
        after: textIn(after),
      }));
    return { files, workdirs, changes, changesOf };
  }

  const bench = {
    ...space,
    ...openHost(),
    unsaved,
    openHost,
    configure: (next = {}) => (config = configSchema.parse(next)),
    async reload() {
      await bench.files.close();
      Object.assign(bench, openHost());
    },

    /** A session. It talks to `host`, or else to whichever host the bench has at the time. */
    agent(folder = space.folder, host = bench) {
      const ended = new AbortController().signal;
      const session = {
        id: randomUUID(),
        agent: 'test',
        asksItself: false,
        folder,
        ended,
        offers: () => true,
      };
      async function prepare(name, args) {
        const action = await host.files.tools.find((tool) => tool.name === name).prepare(args, session);
        async function run(signal = new AbortController().signal) {
          const [callId, late] = [randomUUID(), []];
          const completion = await action.run({
            callId,
            signal,
            agent: NO_AGENT,
            late: (evidence) => late.push(evidence),
          });
          return {
            ...completion,
            callId,
            late,
            text: textOf(completion.result),
            ok: !completion.result.isError,
          };
        }
        return { ...action, run };
      }
      const call = async (name, args) => (await prepare(name, args)).run();
      const view = async (path, more = {}) => (await call('view', { path, ...more })).text;
      return {
        session,
        prepare,
        call,
        view,
        /** Views a file. `ids[n]` is then the id of line n. */
        ids: async (path, more = {}) => idsIn(await view(path, more)),
        batch: (path, ...operations) => call('batch_edit', { path, operations }),
        edit: (command, path, more = {}) => call('text_editor', { command, path, ...more }),
        replace: (path, old_text, new_text, more = {}) =>
          call('text_editor', { command: 'str_replace', path, old_text, new_text, ...more }),
      };
    },

    /** A fresh folder that holds `contents`, and a session working in it, through `origin` if there is one. */
    project(contents = {}, origin = '') {
      const folder = mkdtempSync(join(space.folder, 'p'));
      const at = (name) => join(folder, name);
      const put = (name, content) => {
        mkdirSync(dirname(at(name)), { recursive: true });
        writeFileSync(at(name), content);
      };
      for (const [name, content] of Object.entries(contents)) put(name, content);
      const enter = (host = bench) => {
        const agent = bench.agent(folder, host);
        if (origin) host.workdirs.set(agent.session.id, { local: space.folder, remote: origin + folder });
        return agent;
      };
      const read = (name, encoding = 'utf8') => readFileSync(at(name), encoding);
      return { ...enter(), folder, at, put, read, enter, address: (name) => origin + at(name) };
    },

    async close() {
      await Promise.all(opened.map((files) => files.close()));
      await processes.close('stop');
      process.env.HOME = realHome;
      space.remove();
    },
  };
  return bench;
}

export function idsIn(text) {
  const ids = [];
  for (const [, id, line] of text.matchAll(/^[ +]?((\d+):[\da-f]{4})\|/gm)) ids[line] = id;
  return ids;
}

/** A result with its hashes left out, for comparing whole. */
export const unhashed = (text) => text.replace(/(\d+):[\da-f]{4}\b/g, '$1');

export const numbered = (count) =>
  Array.from({ length: count }, (_, index) => `line ${index + 1}\n`).join('');

export const replace = (start, content, end?) => ({ operation: 'replace', start, end, content });
export const insert = (start, content) => ({ operation: 'insert', start, content });
