# SPDX-License-Identifier: GPL-2.0-or-later
name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        arch: [x86_64, aarch64, ppc64le, loongarch64]
    runs-on: ubuntu-latest
    container:
      image: debian:bookworm
      # Tests end processes and make empty roots.
      options: --init --privileged
    steps:
      - uses: actions/checkout@v7
      - run: ./run-tests --arch ${{ matrix.arch }}
        env:
          PYTEST_ADDOPTS: --timeout=1500
