extends: ../consumers/_reference.yaml
name: A JetStream publish that no stream matches
tags: [N7, nats]
broker: { kind: jetstream }
messages:
  except:
    2: { subject: '${broker.source}.typo' }
producer: { timeout: 2s }
faults: []
variants:
  - name: nobody listens
    description: The server answers at once that there are no responders, and stores nothing.
    observe:
      - { that: the publish fails, where: { message: 2, outcome: refused, error: no responders } }
      - &unstored {
          that: the next message takes its place in the stream,
          where: { type: published, message: 3, seq: 2 },
        }
  - name: a core subscriber listens
    description: The subscriber counts as a responder, and never answers. The publish times out, and nothing is stored.
    consumer:
      replicas: 2
      command: |
        [ ${consumer.index} = 2 ] && export BROKER_KIND=nats
        exec node worker.js --handler inbox --subject ${broker.source}.typo
    observe:
      - { that: the publish times out, where: { message: 2, outcome: unknown, error: TIMEOUT } }
      - *unstored
