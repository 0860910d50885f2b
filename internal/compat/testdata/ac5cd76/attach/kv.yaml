system: ../kv/kv.system.yaml
steps: [put store-0 k, get store-0 k]
checks: {linearizable: true}
