extends: _kafka.yaml
name: The broker restarts
tags: [K13]
messages: { count: 6, every: 20ms }
producer: { retries: 5 }
variants:
  - name: gracefully
    description: Records and committed offsets are on disk, and the clients connect again by themselves.
    faults:
      - { before: ack, message: 3, do: restart-broker }
  - name: after SIGKILL
    description: What the broker had written is in the page cache, which outlives the process.
    faults:
      - { before: ack, message: 3, do: restart-broker, how: kill }
