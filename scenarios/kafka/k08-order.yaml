extends: _kafka.yaml
name: Order through rebalances
tags: [K8]
broker: { partitions: 3 }
messages: { count: 12, pace: backlog }
consumer: { command: node worker.js --handler inbox --work 50 }
order: true
faults:
  - { after: db.commit, do: add-consumer }
  - { after: db.commit, nth: 6, do: remove-consumer }
observe:
  - that: both members do a part of the work
    where: { kind: ack }
    distinct: by
    count: 2
variants:
  - name: without keys
    description: Records without a key are spread over the partitions, and Kafka keeps no order between partitions.
    expect: [reordered]
  - name: one key
    description: Records with one key share a partition, which has one owner at a time.
    fixes: without keys
    messages: { keys: 1 }
