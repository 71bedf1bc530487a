name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yml

  compile:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/tools
      - name: The tag is the package's version
        run: test "v$(jq -r .version deno.json)" = "$GITHUB_REF_NAME"
      - run: deno task compile --all
      - uses: actions/upload-artifact@v4
        with:
          name: binaries
          path: dist/bin

  test-binary:
    needs: compile
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, binary: cleat-x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, binary: cleat-aarch64-unknown-linux-gnu }
          - { os: macos-15-intel, binary: cleat-x86_64-apple-darwin }
          - { os: macos-latest, binary: cleat-aarch64-apple-darwin }
          - { os: windows-latest, binary: cleat-x86_64-pc-windows-msvc.exe }
    runs-on: ${{ matrix.os }}
    env:
      CLEAT_BIN: dist/bin/${{ matrix.binary }}
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/tools
      - uses: actions/download-artifact@v4
        with:
          name: binaries
          path: dist/bin
      - run: chmod +x "$CLEAT_BIN" && deno task test:all
        shell: bash

  publish:
    needs: [ci, test-binary]
    runs-on: ubuntu-latest
    permissions:
      contents: write
      id-token: write
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/tools
      - uses: actions/download-artifact@v4
        with:
          name: binaries
          path: dist/bin
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: deno task package
      - run: deno publish
      # By trusted publishing, which needs no token.
      - run: npm publish ./dist/cleat-*.tgz --access public
      - run: gh release create "$GITHUB_REF_NAME" --generate-notes dist/bin/* dist/cleat-*.tgz
        env:
          GH_TOKEN: ${{ github.token }}
