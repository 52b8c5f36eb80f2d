extends: _kafka.yaml
name: The leader dies while its followers lag
tags: [K12, cluster]
broker:
  nodes: 3
  config: { min.insync.replicas: 2 }
messages: { count: 12, every: 50ms }
producer: { retries: 50, timeout: 400ms }
faults:
  - { before: publish, message: 2, do: pause-broker, node: followers, for: 1500ms }
  - { before: publish, message: 12, do: restart-broker, node: leader, how: kill }
variants:
  - name: acks=1
    description: The leader confirms what only it has. A follower takes over without those records, and min.insync.replicas does not apply.
    broker: { acks: 1 }
    expect: [lost]
  - name: acks=all
    description: Nothing is confirmed until the followers have it, so the producer sends again what the new leader lacks.
    fixes: acks=1
