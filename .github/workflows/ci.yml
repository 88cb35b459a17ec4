name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    env:
      PHOTOS_URL: ${{ vars.EDGELEAF_TEST_DATA_URL }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: |
            3.11
            3.14
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: compilers
          create-args: --channel conda-forge gcc=16 maven=3.10 openjdk=25
      - run: echo "$MAMBA_ROOT_PREFIX/envs/compilers/bin" >> "$GITHUB_PATH"
      - name: Fetch the leaf photos and the released packages
        run: |
          if [ -z "$PHOTOS_URL" ]; then
            echo "::error::Set the repository variable EDGELEAF_TEST_DATA_URL (docs/development.md)."
            exit 1
          fi
          mkdir "$RUNNER_TEMP/photos"
          curl --fail --location --retry 3 --silent --show-error --output "$RUNNER_TEMP/photos.tar" "$PHOTOS_URL"
          tar -xf "$RUNNER_TEMP/photos.tar" -C "$RUNNER_TEMP/photos"
          echo "EDGELEAF_TEST_DATA=$RUNNER_TEMP/photos/data" >> "$GITHUB_ENV"
      # As root, because the tests make network namespaces and start an sshd.
      - run: sudo -E env "PATH=$PATH" bash .ci/run
