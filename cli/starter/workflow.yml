name: stalemate

on: [push, pull_request]

permissions:
  contents: read

jobs:
  faults:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: stable
          cache: false
      - run: go install github.com/stalemate-dev/stalemate/cmd/stalemate@latest
      # Build or install your server here.
      - run: stalemate doctor kv.system.yaml
      - run: stalemate run crashes.yaml --repeat 3
      - run: stalemate explore kv.system.yaml --for 2m
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: runs
          path: runs
