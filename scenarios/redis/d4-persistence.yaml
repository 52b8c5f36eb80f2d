extends: ../consumers/_reference.yaml
name: Redis is killed with a backlog
tags: [D4, redis]
broker: { kind: redis-stream }
messages: { pace: backlog }
faults:
  - { after: confirm, message: 3, do: restart-broker, how: kill }
variants:
  - name: no persistence
    description: Redis starts again empty.
    broker: { server: { appendonly: 'no', save: '' } }
    expect: [lost]
  - name: snapshots only
    description: These are Redis's own defaults. All since the last snapshot is gone, which can be an hour's worth.
    broker: { server: { appendonly: 'no' } }
    expect: [lost]
  - name: AOF
    description: Each write is appended to a file, and replayed at the start.
    fixes: snapshots only
    broker: { server: { appendonly: 'yes' } }
