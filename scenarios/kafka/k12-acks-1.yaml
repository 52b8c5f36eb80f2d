extends: _kafka.yaml
name: The leader dies while its followers lag
tags: [K12, cluster]
broker:
  nodes: 3
  config: { min.insync.replicas: 2 }
# So the producer waits for each confirm before it sends the next message.
order: true
producer: { retries: 50 }
faults:
  - { before: publish, message: 2, do: pause-broker, node: followers, for: 2s }
  - { before: publish, message: 5, do: restart-broker, node: leader, how: kill }
variants:
  - name: acks=1
    description: The leader confirms what only it has. A follower takes over without those records, and min.insync.replicas does not apply.
    broker: { acks: 1 }
    expect: [lost]
  - name: acks=all
    description: Nothing is confirmed until the followers have it, so the producer waits out their lag, and the new leader has all that was confirmed.
    fixes: acks=1
