about: Writes before, during and after a jump of the clock.
system: store.system.yaml
steps:
  - put store-0 k{0..2}
  - skew store-0 +1h
  - put store-0 k{1..3}
  - unskew store-0
  - put store-0 k{2..4}
