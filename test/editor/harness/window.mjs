import { join } from 'node:path';
import { checkout } from '../../../scripts/programs.mjs';

/** The pointer rests where it last clicked, and a tooltip there would cover what is to be clicked next. */
export const NO_TOOLTIPS = { 'workbench.hover.delay': 600_000 };

/** Runs in the page. No setting does this, so VS Code's timer is known by the property that it looks at. */
function stopPurgingToasts() {
  const { setTimeout } = globalThis;
  globalThis.setTimeout = (ring, ms, ...rest) =>
    ms >= 10_000 && String(ring).includes('.sticky') ? 0 : setTimeout(ring, ms, ...rest);
}

/** One VS Code window, driven as a person would drive it. Parts of it are Playwright locators. */
export class Window {
  #drivers;
  #evaluate;

  static async open(launched, drivers, path) {
    const window = new Window();
    const started = drivers.next();
    window.#drivers = drivers;
    window.page = await launched.open(path);
    window.page.setDefaultTimeout(45_000);
    window.#evaluate = await started;
    return window;
  }

  /** Runs `action(vscode, argument)` in the extension host. It can close over nothing. */
  evaluate(action, argument) {
    return this.#evaluate(action, argument);
  }

  /** Runs a command by its id, and waits until it returns. */
  execute(...command) {
    return this.evaluate(
      async (vscode, args) => void (await vscode.commands.executeCommand(...args)),
      command,
    );
  }

  setting(key, value) {
    return this.evaluate(
      (vscode, { key, value }) => vscode.workspace.getConfiguration().update(key, value, true),
      { key, value },
    );
  }

  /** Turns tooltips on. Resolves with how to turn them off again. */
  async showTooltips() {
    const [[key, never]] = Object.entries(NO_TOOLTIPS);
    await this.setting(key, 50);
    return async () => {
      await this.setting(key, never);
      await this.page.mouse.move(0, 0);
    };
  }

  /** Notifications then stay until they are cleared, where VS Code would put them away after 10 s. */
  async keepNotifications() {
    await this.page.addInitScript(stopPurgingToasts);
    await this.page.evaluate(stopPurgingToasts);
  }

  /** Resolves once Callkeeper has activated, and so its host listens. */
  async activated() {
    await this.evaluate(async (vscode) => {
      await vscode.extensions.getExtension('callkeeper.callkeeper').activate();
    });
  }

  /** Does something that ends the extension host, and waits for the next one. */
  async restartedBy(action) {
    const started = this.#drivers.next();
    await action();
    this.#evaluate = await started;
    await this.activated();
  }

  reload() {
    return this.restartedBy(() => this.palette('Developer: Reload Window'));
  }

  /** Runs a command from the Command Palette, by its title. */
  async palette(title) {
    await this.execute('workbench.action.quickOpen', `>${title}`);
    await this.pick(title);
  }

  get quickInput() {
    return this.page.locator('.quick-input-widget');
  }

  /** The rows of the open quick-pick that show `text`. A row may hold, hidden, a detail of an earlier list. */
  row(text) {
    return this.quickInput.locator('.monaco-list-row:visible', {
      hasText: text,
      has: this.page.getByText(text).filter({ visible: true }),
    });
  }

  pick(text) {
    return this.row(text).first().locator('.label-name').first().click();
  }

  /** Fills the input box whose title or prompt contains `prompt`, and accepts it. */
  async type(prompt, text) {
    const input = this.quickInput.filter({ hasText: prompt }).locator('.quick-input-box input');
    await input.fill(text);
    await input.press('Enter');
  }

  /** Answers VS Code's own file dialog, which first fills in a path of its own. */
  async chooseFile(title, path) {
    const dialog = this.quickInput.filter({ hasText: title });
    await dialog.locator('.monaco-list-row').first().waitFor();
    await dialog.locator('.quick-input-box input').fill(path);
    // It ignores an answer while it reads the folder.
    while (await dialog.isVisible()) {
      await dialog
        .locator('.quick-input-box input')
        .press('Enter', { timeout: 1000 })
        .catch(() => undefined);
      await dialog.waitFor({ state: 'hidden', timeout: 1000 }).catch(() => undefined);
    }
  }

  /** Callkeeper's status items whose id starts with `id`: `approvals`, `job`, `config`, `host`. */
  statusItem(id) {
    return this.page.locator(`.statusbar-item[id^="callkeeper.callkeeper.${id}"]`);
  }

  notification(text) {
    return this.page.locator('.notification-toast', { hasText: text });
  }

  /** Clicks a button or a link of the notification that contains `text`. */
  async respond(text, button) {
    const withRole = (role) => this.notification(text).getByRole(role, { name: button, exact: true });
    await withRole('button').or(withRole('link')).first().click();
  }

  get dialog() {
    return this.page.locator('.monaco-dialog-box');
  }

  /** Waits for a question, and opens it from the status bar. */
  async review() {
    await this.statusItem('approvals').click();
    await this.row('Allow once').waitFor();
  }

  /** Picks a choice of the open question, once the guard against stray input has lifted. */
  async choose(choice) {
    const label = new RegExp(`^${choice}`);
    await this.row(label).first().waitFor();
    await this.guardLifted();
    await this.pick(label);
  }

  guardLifted() {
    return this.quickInput.locator('.quick-input-box input:not([readonly])').waitFor();
  }

  async answer(choice) {
    await this.review();
    await this.choose(choice);
  }

  /** The text of the open document whose URI contains `part`. An output channel is one too. */
  document(part) {
    return this.evaluate(
      (vscode, part) =>
        vscode.workspace.textDocuments.findLast(({ uri }) => uri.toString(true).includes(part))?.getText(),
      part,
    );
  }

  /** Puts away whatever the last test left open. */
  async tidy() {
    await this.execute('workbench.action.closeQuickOpen');
    await this.execute('notifications.clearAll');
    await this.execute('workbench.action.closeAllEditors');
    await this.execute('workbench.action.closePanel');
  }

  /** Saves test-results/NAME.png, to be looked at. */
  async screenshot(name) {
    await this.page.screenshot({ path: join(checkout, 'test-results', `${name}.png`) });
  }
}
