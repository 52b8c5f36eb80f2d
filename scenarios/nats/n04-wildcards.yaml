extends: ../consumers/_reference.yaml
name: Wildcards
tags: [N4, nats]
broker: { kind: nats }
messages:
  count: 4
  subject: ${broker.source}.eu.paid
faults: []
variants:
  - name: '* on a subscription'
    description: '* stands for exactly one token.'
    consumer: { command: "node worker.js --handler inbox --subject '${broker.source}.*.paid'" }
    messages: &one-token
      except:
        2: { subject: '${broker.source}.eu.de.paid', unwanted: true }
        3: { subject: '${broker.source}.us.paid' }
  - name: '> on a subscription'
    description: '> stands for one token or more, never for none.'
    consumer: { command: "node worker.js --handler inbox --subject '${broker.source}.eu.>'" }
    messages: &the-rest
      except:
        2: { subject: '${broker.source}.eu', unwanted: true }
        3: { subject: '${broker.source}.eu.de.paid' }
  - name: '* on a durable'
    description: The stream keeps all four. The durable skips one, so its own sequence falls behind the stream's.
    broker:
      kind: jetstream
      stream: &all { subjects: ['${broker.source}.>'] }
      consumer: { filter_subjects: ['${broker.source}.*.paid'] }
    messages: *one-token
    observe: &drift
      - { that: the third in the stream is the durable's second, where: { message: 3, streamSeq: 3, consumerSeq: 2 } }
  - name: '> on a durable'
    description: A durable's filter matches as a subscription does.
    broker: { kind: jetstream, stream: *all, consumer: { filter_subjects: ['${broker.source}.eu.>'] } }
    messages: *the-rest
    observe: *drift
