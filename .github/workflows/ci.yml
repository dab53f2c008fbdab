name: CI

on:
  push:
    branches: [main]
  pull_request:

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
        os: [ubuntu-latest, macos-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    env:
      PYTHON: python${{ matrix.python }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - uses: astral-sh/setup-uv@v6
      # A test whose program is missing skips. Browsers come with the runner.
      - name: Install the programs that the tests drive
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq --no-install-recommends fonts-dejavu-core nginx-light \
            sway tesseract-ocr tesseract-ocr-rus wl-clipboard xclip xvfb
      - run: make lint
        if: runner.os == 'Linux' && matrix.python == '3.11'
      # A Mac has one clipboard, which the tests marked `macos` must not share.
      - run: make test ARGS="${{ runner.os == 'macOS' && '-n 0' || '' }}"
      - run: .ci/check-wheel
      - name: MCP conformance
        if: runner.os == 'Linux'
        run: .venv/bin/python -m tests.connectors.conformance

  install:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: astral-sh/setup-uv@v6
      - run: sudo apt-get update -qq && sudo apt-get install -y -qq --no-install-recommends xclip xvfb
      - run: .ci/check-platforms
      - run: .ci/check-wheel uv git
      - run: .ci/check-wheel pip wheel
      - run: .ci/check-wheel pip git
