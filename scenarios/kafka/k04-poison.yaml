extends: _kafka.yaml
name: A poison record
tags: [K4]
messages:
  except:
    2: { body: 'no JSON: ${message.id}', poison: true }
faults: []
variants:
  - name: retried without end
    description: Kafka counts no deliveries and has no limit on them. The consumer seeks back for ever, and the whole partition waits.
    consumer: { command: node worker.js --handler inbox --retry-after 10 }
    observe:
      - that: the record behind it has no effect
        where: { type: effect, message: 3 }
        count: 0
    expect: [poison-loop]
  - name: dead-letter topic
    description: The consumer copies the record to a dead-letter topic, commits it, and goes on.
    fixes: retried without end
    consumer: { command: 'node worker.js --handler inbox --on-error reject --dead-letter-topic ${broker.source}.dead' }
    observe:
      - that: it is in the dead-letter topic
        where: { type: dead-letter, message: 2, topic: '${broker.source}.dead' }
        count: 1
