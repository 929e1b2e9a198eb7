# Builds the wheels and the sdist as artifacts of the run. It publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        # Linux on x86-64 and arm64, macOS on Intel and Apple silicon, and Windows on x86-64.
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15, windows-2025]
        python: ["3.10", "3.11", "3.12", "3.13", "3.14", "3.15"]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - uses: PyO3/maturin-action@v1
        with:
          manylinux: "2014"
          # Linux builds in a container that has every version of Python.
          args: >-
            --release --locked --out dist
            --interpreter python${{ runner.os == 'Linux' && matrix.python || '' }}
      - name: Check that the wheel is under 8 MB
        run: test "$(cat dist/*.whl | wc -c)" -lt 8000000
      - name: Run a model with the installed wheel
        run: |
          python -m pip install dist/*.whl
          python examples/classify_shapes.py
          python examples/batch_multiprocessing.py
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.os }}-${{ matrix.python }}
          path: dist

  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.10"
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - name: Build from the sdist, and run with the oldest dependencies
        run: |
          python -m pip install dist/*.tar.gz numpy==1.26.0 protobuf==3.20.3
          python examples/classify_shapes.py
          python examples/train_and_export.py "$RUNNER_TEMP/export"
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist
