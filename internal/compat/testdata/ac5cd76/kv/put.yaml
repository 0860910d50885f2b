system: ./kv.system.yaml
steps: [put store-0 j, put store-0 k, put store-0 k, get store-0 k]
checks: {staleness: catch-up}
