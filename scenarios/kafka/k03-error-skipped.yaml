extends: _kafka.yaml
name: A record fails once
tags: [K3]
faults:
  - { before: db.statement, match: insert into grants, message: 2, do: fail }
  - { after: ack, message: 3, do: kill }
variants:
  - name: logged and skipped
    description: An offset is a position and not a receipt. The next commit covers the failed record, so not even a restart brings it back.
    consumer: { command: node worker.js --handler inbox --on-error nothing }
    observe:
      - that: the failed record is delivered only once
        where: { kind: deliver, message: 2 }
        count: 1
    expect: [lost]
  - name: seek back
    description: The consumer moves its position back to the failed record before it commits anything later.
    fixes: logged and skipped
  - name: retry topic
    description: The failed record is copied to a topic that the consumer also reads, and only then committed.
    fixes: logged and skipped
    broker: { topics: [{ name: '${broker.source}.retry' }] }
    consumer: { command: 'node worker.js --handler inbox --retry-topic ${broker.source}.retry' }
    observe:
      - that: the failed record comes back through the retry topic
        where: { kind: deliver, message: 2, label: '${broker.source}.retry' }
  - name: dead-letter topic
    description: The failed record is copied to a dead-letter topic before it is committed, so somebody can see to it.
    fixes: logged and skipped
    consumer: { command: 'node worker.js --handler inbox --on-error reject --dead-letter-topic ${broker.source}.dead' }
    allowDeadLetters: true
    observe:
      - that: the failed record is the only dead letter
        where: { type: dead-letter }
        distinct: message
        count: 1
