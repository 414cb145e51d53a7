name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    # Debian, where chromium is an ordinary package rather than a snap.
    container: python:3.15-bookworm
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - uses: mamba-org/setup-micromamba@v3  # for Firefox and its driver
        with:
          init-shell: none
          post-cleanup: none
      - run: .ci/run
