# The tests on each system that has packages. `.ci/run` has the other checks.
name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Install Rust
        run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - name: Install the programs that the tests' scripts use
        if: runner.os == 'macOS'
        run: brew install bash coreutils findutils gnu-sed grep util-linux
      - name: Check the numbers taken from Apple's headers
        if: runner.os == 'macOS'
        run: cc -fsyntax-only src/sys/macos/headers.c
      - run: cargo test --locked --no-fail-fast
