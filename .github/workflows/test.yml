name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  UV_TORCH_BACKEND: cpu

defaults:
  run:
    shell: bash

jobs:
  # The install of docs/install.md, and the first steps after it.
  install:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: astral-sh/setup-uv@v7
      - run: uv tool install --python 3.12 --torch-backend cpu .
      - run: |
          cd "$RUNNER_TEMP"
          uv run --no-project --python "$(uv tool dir)/fewtrees" python "$GITHUB_WORKSPACE/.ci/first_steps.py"

  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    env:
      # The tests' own files are UTF-8. The job above runs without this.
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v5
      - uses: astral-sh/setup-uv@v7
      - run: uv venv --python 3.11
      - run: uv pip install -c constraints.txt -e ".[dev]"
      - run: uv run --no-project pytest -n auto --maxprocesses 4 --dist loadfile

  # The oldest versions that pyproject.toml allows.
  lowest:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: astral-sh/setup-uv@v7
      - run: uv venv --python 3.11
      - run: uv pip install --resolution lowest-direct .
      - run: cd "$RUNNER_TEMP" && "$GITHUB_WORKSPACE/.venv/bin/python" "$GITHUB_WORKSPACE/.ci/first_steps.py"
