extends: ../consumers/_reference.yaml
name: The inbox handler survives
brokers:
  - rabbitmq
  # A consumer that stays alive gets a lost delivery again only after AckWait, which is 30 s by default.
  - { kind: jetstream, consumer: { ack_wait: 2s } }
  - { kind: kafka, partitions: 2 }
messages: { count: 6, keys: 4 }
variants:
  - name: a broker restart
    description: The broker is killed between an effect and its ack, and comes back on the same data.
    faults:
      - { before: ack, message: 3, do: restart-broker, how: kill }
  - name: a rebalance
    description: A second replica joins while a message is in hand. On Kafka, it is given one of the two partitions.
    faults:
      - { after: db.commit, message: 2, do: add-consumer }
  - name: a connection cut
    description: The connection to the broker is cut between an effect and its ack.
    faults:
      - { before: ack, message: 3, do: cut, for: 300ms }
