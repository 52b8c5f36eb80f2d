extends: ../consumers/_reference.yaml
name: MaxDeliver is used up
tags: [N15, nats]
broker: { kind: jetstream, consumer: { max_deliver: 3 } }
messages:
  except:
    2: { body: 'not JSON ${message.id}', poison: true }
faults: []
observe:
  - { that: it is delivered three times, where: { kind: deliver, message: 2 }, count: 3 }
  - { that: an advisory names it, where: { note: advisory, message: 2, advisory: MAX_DELIVERIES }, count: 1 }
  - { that: it is still in the stream, where: { type: state, message: 2, stored: true } }
variants:
  - name: nothing keeps the advisory
    description: JetStream has no dead-letter queue. The message stays in the stream, and the durable passes over it.
    expect: [lost]
  - name: a stream of advisories
    description: The stored advisory gives the stream_seq by which the original is fetched.
    fixes: nothing keeps the advisory
    broker: { deadLetters: { advisories: GIVEN_UP } }
