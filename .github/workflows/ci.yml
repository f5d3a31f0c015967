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
    timeout-minutes: 90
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

      # The runners have no micromamba, so the editor's tests download desktop VS Code, on all three systems.
      - name: Start a virtual display
        if: runner.os == 'Linux'
        timeout-minutes: 2
        run: |
          # Electron's sandbox needs user namespaces, which Ubuntu restricts.
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          Xvfb :99 -screen 0 1920x1080x24 >/dev/null 2>&1 &
          until [ -S /tmp/.X11-unix/X99 ]; do sleep 0.1; done
          echo DISPLAY=:99 >> "$GITHUB_ENV"

      # Windows leaves out the files that scripts/test-platforms.mjs lists, and prints them.
      - name: Lint and test
        run: npm test
      - name: Run the long tests
        if: ${{ !cancelled() }}
        run: npm run test:long

      - name: Run the main job from the packaged files
        if: ${{ !cancelled() && runner.os == 'Windows' }}
        shell: pwsh
        run: |
          $PSNativeCommandUseErrorActionPreference = $true
          npm run package
          Expand-Archive (Copy-Item callkeeper-*.vsix "$env:RUNNER_TEMP/package.zip" -PassThru) "$env:RUNNER_TEMP/package"
          node test/windows/main-job.mjs "$env:RUNNER_TEMP/package/extension"

      - name: Keep the screenshots
        if: failure()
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
