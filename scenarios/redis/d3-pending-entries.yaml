extends: ../consumers/_reference.yaml
name: A stream worker is killed with an entry in hand
tags: [D3, redis]
broker: { kind: redis-stream }
faults:
  - { before: db.commit, message: 2, do: kill }
variants:
  - name: reads only new entries
    description: XREADGROUP with > never gives an entry twice. It stays pending under the dead worker's name.
    myth: A consumer group redelivers what was not acknowledged.
    consumer: { command: node worker.js --handler inbox --new-only }
    observe: [{ that: it is pending, where: { type: state, pending: 1, lag: 0 } }]
    expect: [stuck]
  - name: XAUTOCLAIM
    description: The next worker claims entries that have been idle for long enough.
    fixes: reads only new entries
    observe: [{ that: it is claimed, where: { message: 2, label: 'XAUTOCLAIM ${broker.source}' } }]
