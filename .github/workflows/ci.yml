# Checks every change, builds and tests a binary for each platform, and publishes them for a tag such as v0.1.0.
name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
  # The oldest Rust that the crate supports.
  RUSTUP_TOOLCHAIN: 1.94.0
  # What must pass with each binary: an install from npm, the failure notices, and whole conversations.
  BINARY_TESTS: __test__/install-npm.test.mjs __test__/loading.test.mjs __test__/cache.test.mjs

defaults:
  run:
    shell: bash

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - run: .ci/run

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x64-gnu, target: x86_64-unknown-linux-gnu, os: ubuntu-24.04 }
          - { platform: linux-x64-musl, target: x86_64-unknown-linux-musl, os: ubuntu-24.04 }
          - { platform: linux-arm64-gnu, target: aarch64-unknown-linux-gnu, os: ubuntu-24.04-arm }
          - { platform: linux-arm64-musl, target: aarch64-unknown-linux-musl, os: ubuntu-24.04-arm }
          - { platform: darwin-arm64, target: aarch64-apple-darwin, os: macos-15 }
          - { platform: darwin-x64, target: x86_64-apple-darwin, os: macos-15-intel }
          - { platform: win32-x64-msvc, target: x86_64-pc-windows-msvc, os: windows-2025 }
    name: ${{ matrix.platform }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      PLATFORM: ${{ matrix.platform }}
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
      - name: Install Zig, which links against an old glibc and against musl
        if: runner.os == 'Linux'
        run: |
          python3 -m venv "$RUNNER_TEMP/zig"
          "$RUNNER_TEMP/zig/bin/pip" install --requirement scripts/zig.txt
          echo "$RUNNER_TEMP/zig/bin" >> "$GITHUB_PATH"
      - name: Build and pack
        run: |
          npm run pack -- "$PLATFORM"
          cp "npm/$PLATFORM"/*.node .
      - name: Test
        if: ${{ !endsWith(matrix.platform, 'musl') }}
        run: xargs node --test <<< "$BINARY_TESTS __test__/bun.test.mjs"
      - name: Test on Alpine
        if: endsWith(matrix.platform, 'musl')
        run: xargs docker run --rm --volume "$PWD:/repo" --workdir /repo node:22-alpine node --test <<< "$BINARY_TESTS"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: dist/pi-context-native-${{ matrix.platform }}-*.tgz
          if-no-files-found: error
      - uses: actions/upload-artifact@v4
        if: matrix.platform == 'linux-x64-gnu'
        with:
          name: main
          path: dist/pi-context-native-[0-9]*.tgz
          if-no-files-found: error

  publish:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: [check, build]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    environment: npm
    permissions:
      # npm trusts this workflow by its OpenID Connect identity, so there is no token to store.
      id-token: write
    steps:
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - name: Install an npm that has trusted publishing, which Node 22's does not
        run: npm install --global npm@^11.15.0
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Publish the binaries, then the package that depends on them
        run: |
          version=${GITHUB_REF_NAME#v}
          if [[ ! -f pi-context-native-$version.tgz ]]; then
            echo "::error::The tag $GITHUB_REF_NAME does not match the version in package.json."
            exit 1
          fi
          # npm refuses to make a prerelease the latest version.
          if [[ $version == *-* ]]; then channel=next; else channel=latest; fi
          for tarball in pi-context-native-*-"$version".tgz "pi-context-native-$version.tgz"; do
            name=${tarball%-"$version".tgz}
            if [[ -z $(npm view "$name" name 2> /dev/null) ]]; then
              echo "::error::$name is not on npm. Its first version must be published by hand: see docs/install.md."
              exit 1
            fi
            # Versions that are already there are skipped, so a run that failed halfway can be repeated.
            if [[ -z $(npm view "$name@$version" version 2> /dev/null) ]]; then
              npm publish "./$tarball" --access public --tag "$channel"
            fi
          done
