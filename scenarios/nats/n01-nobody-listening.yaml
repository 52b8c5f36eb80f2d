extends: ../consumers/_reference.yaml
name: Published while nobody listens
tags: [N1, nats]
broker: { kind: nats }
producer: { retries: 20 }
variants:
  - name: no subscriber
    description: Core NATS keeps nothing. What is published while the consumer is down is gone.
    faults: &down [{ before: publish, message: 2, do: kill, for: 500ms }]
    observe: &missed [{ that: the second is never handled, where: { type: effect, message: 2 }, count: 0 }]
    expect: [lost]
  - name: no subscriber, JetStream
    description: The stream keeps the messages until the consumer is back.
    fixes: no subscriber
    broker: &jetstream { kind: jetstream, consumer: { ack_wait: 1s } }
    faults: *down
  - name: subscriber reconnecting
    description: The client subscribes again by itself, but is not sent what it missed.
    faults: &cut [{ before: publish, message: 2, do: cut, link: broker, for: 1s }]
    observe: *missed
    expect: [lost]
  - name: subscriber reconnecting, JetStream
    description: The durable goes on where it was.
    fixes: subscriber reconnecting
    broker: *jetstream
    faults: *cut
  - name: server restart
    description: The server forgets all subscriptions, and the publisher is back before the subscriber.
    faults: &restart
      - { before: publish, message: 2, do: restart-broker }
      # Settles the race: the subscriber is away when the publisher tries again.
      - { before: publish, message: 2, nth: 2, do: cut, link: broker, for: 1s }
    observe: *missed
    expect: [lost]
  - name: server restart, JetStream
    description: The stream and the durable outlive the restart.
    fixes: server restart
    broker: *jetstream
    faults: *restart
