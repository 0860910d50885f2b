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
      # To fail only on what a patch makes worse, build its base too, and add --against.
      - run: stalemate gate kv.system.yaml --scenarios crashes.yaml --for 3m --out runs
      - run: cat runs/summary.md >> "$GITHUB_STEP_SUMMARY"
        if: always() && hashFiles('runs/summary.md') != ''
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: runs
          path: runs
