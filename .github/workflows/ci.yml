name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - name: Keep the line ends that are committed
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          cache: npm
      - run: npm ci --ignore-scripts

      # The runners have no micromamba, so the tests download desktop VS Code.
      - name: Test, on a virtual display
        if: runner.os == 'Linux'
        run: |
          # Electron's sandbox needs user namespaces, which Ubuntu restricts.
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          xvfb-run --auto-servernum npm test
      - name: Test
        if: runner.os == 'macOS'
        run: npm test
      - name: Run the slow tests of the editor, conformance and the parsers
        if: runner.os != 'Windows'
        run: >-
          ${{ runner.os == 'Linux' && 'xvfb-run --auto-servernum' || '' }} npm run test:long --
          --exclude '**/{crashes,handover,package,soak,uninstall}.long.test.ts'
      - name: Test what needs no POSIX system (scripts/test-platforms.mjs)
        if: runner.os == 'Windows'
        run: npm test

      - name: Run the main job from the packaged files
        if: ${{ !cancelled() && runner.os == 'Windows' }}
        shell: pwsh
        run: |
          npm run package
          Expand-Archive (Copy-Item callkeeper-*.vsix "$env:RUNNER_TEMP/package.zip" -PassThru) "$env:RUNNER_TEMP/package"
          node test/windows/main-job.mjs "$env:RUNNER_TEMP/package/extension"

      # Parts of these assume POSIX programs and pids, so their result is shown and does not fail the job.
      - name: Try the main job in desktop VS Code
        id: editor
        if: ${{ !cancelled() && runner.os == 'Windows' }}
        continue-on-error: true
        timeout-minutes: 25
        run: npm test -- test/editor/main-job.test.ts
      - name: Say that it failed
        if: ${{ !cancelled() && steps.editor.outcome == 'failure' }}
        run: echo "::warning::The editor's tests failed on Windows."

      - name: Keep the screenshots
        if: ${{ failure() || steps.editor.outcome == 'failure' }}
        uses: actions/upload-artifact@v4
        with:
          name: test-results-${{ matrix.os }}
          path: test-results/
          if-no-files-found: ignore

  package:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          cache: npm
      - run: npm run package -- all
      - uses: actions/upload-artifact@v4
        with:
          name: vsix
          path: '*.vsix'
          if-no-files-found: error
