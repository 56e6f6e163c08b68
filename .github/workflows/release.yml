# SPDX-License-Identifier: GPL-2.0-or-later
name: Release

on:
  push:
    tags: ['v*']

permissions:
  contents: read

jobs:
  archive:
    strategy:
      matrix:
        arch: [x86_64, aarch64, ppc64le, loongarch64]
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - run: scripts/build-in-container ${{ matrix.arch }} "perfvm-$GITHUB_REF_NAME-${{ matrix.arch }}-on-$(uname -m).tar.zst"
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.arch }}
          path: '*.tar.zst'

  publish:
    needs: archive
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag ./*.tar.zst
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
