name: ci

on:
  push:
    branches: [main]
  pull_request:
  # At night the property tests take fresh seeds, and the long tests run too.
  schedule:
    - cron: "47 1 * * *"

permissions:
  contents: read

concurrency:
  group: ci-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache@v4
        with:
          path: ~/.cache/stalemate
          key: ci-releases-${{ hashFiles('workflows/suites/*.yaml') }}
          restore-keys: ci-releases-
      # One test hides a node's files from the harness in a user namespace.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - uses: helm/kind-action@v1
        with:
          config: .github/kind.yaml
          kubeconfig: ${{ runner.temp }}/kind.kubeconfig
      - run: .ci/run
        env:
          STALEMATE_TEST_KUBECONFIG: ${{ runner.temp }}/kind.kubeconfig
          STALEMATE_TEST_NIGHTLY: ${{ github.event_name == 'schedule' && '1' || '' }}
      - run: go run ./cmd/stalemate run --suite smoke --out smoke
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: smoke
          path: smoke
          if-no-files-found: ignore
          retention-days: 7
