name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      suite:
        description: The suite to run
        default: nightly
      releases:
        description: Releases in place of the suite's own, such as rocksdb=10.2.1,hugegraph=1.5.0

permissions:
  contents: read

concurrency: nightly

env:
  SUITE: ${{ inputs.suite || 'nightly' }}
  RELEASES: ${{ inputs.releases }}
  CGO_ENABLED: "0"

jobs:
  shard:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 11 # the one that runs Gremlin
      - uses: mamba-org/setup-micromamba@v2
      - run: sudo apt-get update -qq && sudo apt-get install -y -qq etcd-server redis-server postgresql
      # Restored and saved apart, so that a red night keeps its releases too.
      - uses: actions/cache/restore@v4
        id: releases
        with:
          path: ~/.cache/stalemate
          key: releases-${{ matrix.shard }}-${{ hashFiles('workflows/suites/*.yaml') }}
          restore-keys: releases-
      - run: go install ./cmd/stalemate
      - name: Run this shard
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        run: stalemate run --suite "$SUITE" --shard "$SHARD" ${RELEASES:+--release "$RELEASES"} --out shard
      - uses: actions/cache/save@v4
        if: always() && steps.releases.outputs.cache-hit != 'true'
        with:
          path: ~/.cache/stalemate
          key: ${{ steps.releases.outputs.cache-primary-key }}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: shard
          overwrite: true
          retention-days: 3

  report:
    needs: shard
    if: always()
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: go install ./cmd/stalemate
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: night
      - name: Fetch the results of earlier nights
        uses: actions/cache/restore@v4
        with:
          path: earlier
          key: nights-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: nights-
      - name: Merge the shards, and compare with earlier nights
        run: stalemate report night --baseline earlier --keep earlier --gate
      - name: Show the summary
        if: always()
        run: cat night/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: report
          path: night
          overwrite: true
          retention-days: 30
      - name: Keep tonight's results for later nights
        if: always()
        uses: actions/cache/save@v4
        with:
          path: earlier
          key: nights-${{ github.run_id }}-${{ github.run_attempt }}
