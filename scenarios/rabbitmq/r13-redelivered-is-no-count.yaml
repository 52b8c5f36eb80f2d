extends: _http.yaml
name: One 503 after a crash
tags: [R13]
messages: { pace: backlog }
faults:
  - { before: http.request, message: 1, do: kill }
variants:
  - name: going by redelivered
    myth: The redelivered flag means that handling the message has failed before.
    description: The crash flags every prefetched message, touched or not. The first real failure then looks like the second.
    observe:
      - { that: it was tried only once, where: { kind: http.request, message: 3 }, count: 1 }
    expect: [dead-lettered]
  - name: counting failures
    description: The consumer keeps its own count in a header, which a crash does not raise.
    fixes: going by redelivered
    consumer: { command: node worker.js --handler charge-only --attempts 2 --count-failures }
