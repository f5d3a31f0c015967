/** The Callkeeper sidebar and its pages in one window, as Playwright locators. */
export class Sidebar {
  #window;

  constructor(window) {
    this.#window = window;
  }

  open() {
    return this.#window.execute('workbench.view.extension.callkeeper');
  }

  /** Takes a view's title. */
  view(title) {
    const { page } = this.#window;
    return page.locator('.sidebar .pane', {
      has: page.locator('.pane-header .title').getByText(title, { exact: true }),
    });
  }

  /** The rows whose accessible label matches `name`. Only those in sight exist. */
  row(view, name) {
    return this.view(view).getByRole('treeitem', { name });
  }

  /** The accessible labels of the rows in sight, top first. */
  labels(view) {
    return this.row(view).evaluateAll((rows) =>
      rows.toSorted((a, b) => a.dataset.index - b.dataset.index).map((row) => row.ariaLabel),
    );
  }

  /** Gives the whole height to these views, or with none to all four. */
  async only(...titles) {
    for (const title of ['Needs Attention', 'Calls', 'Jobs', 'Helpers']) {
      const header = this.view(title).locator('.pane-header');
      const wanted = titles.length === 0 || titles.includes(title);
      if ((await header.getAttribute('aria-expanded')) !== String(wanted))
        await header.locator('.title').click();
    }
  }

  /** Expands or collapses a row. A click elsewhere on a row with a checkbox only selects it. */
  fold(row) {
    return row.locator('.monaco-tl-twistie').click();
  }

  /** Clicks a row until `shown` appears. VS Code drops a click that crosses a redraw of its row. */
  async select(row, shown) {
    for (let tries = 1; ; tries++) {
      await row.click();
      try {
        return await shown.waitFor({ timeout: 10_000 });
      } catch (error) {
        if (tries === 5) throw error;
      }
    }
  }

  /** Clicks one of the buttons that a row shows under the pointer. */
  async act(row, action) {
    const button = row.getByRole('button', { name: action, exact: true });
    await this.#pointAt(row, (timeout) => button.waitFor({ timeout }));
    await button.click();
  }

  /** Waits for a row's tooltip that passes a locator's `filter`. A redraw may take it away at any time. */
  async tooltip(row, filter) {
    const hover = this.#window.page.locator('.monaco-hover:visible');
    await this.#window.page.mouse.move(0, 0);
    await hover.waitFor({ state: 'hidden' });
    await this.#pointAt(row.locator('.label-name').first(), (timeout) =>
      hover.filter(filter).waitFor({ timeout }),
    );
  }

  /** An update may move a row from under the pointer, so it is aimed again until `shows` resolves. */
  async #pointAt(target, shows) {
    for (let patience = 1000; ; patience += 500) {
      await target.hover({ position: { x: 8, y: 8 } });
      try {
        return await shows(patience);
      } catch (error) {
        if (patience >= 7000) throw error;
        await this.#window.page.mouse.move(0, 0);
      }
    }
  }

  /** The number on the activity bar, or undefined. */
  async badge() {
    const tab = this.#window.page.locator('.activitybar').getByRole('tab', { name: /^Callkeeper/ });
    const [text] = await tab.locator('.badge:visible').allInnerTexts();
    return text ? Number(text) : undefined;
  }

  /** The call's or session's page that is in view. */
  get page() {
    return this.#window.page
      .frameLocator('iframe.webview:visible')
      .frameLocator('#active-frame')
      .locator('main');
  }

  section(heading) {
    return this.page.getByRole('region', { name: heading, exact: true });
  }

  press(button) {
    return this.page.getByRole('button', { name: button, exact: true }).click();
  }

  async resize(width) {
    const { page } = this.#window;
    const box = await page.locator('.part.sidebar').boundingBox();
    await page.mouse.move(box.x + box.width, box.y + 12);
    await page.mouse.down();
    await page.mouse.move(box.x + width, box.y + 12, { steps: 3 });
    await page.mouse.up();
  }
}
