extends: ../consumers/_reference.yaml
name: Retention removes a dead letter's original
tags: [N16, nats]
broker:
  kind: jetstream
  stream: { max_age: 3s }
  consumer: { max_deliver: 1 }
  deadLetters: { advisories: GIVEN_UP }
messages:
  every: 2s
  except:
    1: { body: 'not JSON ${message.id}', poison: true }
faults: []
observe:
  - { that: an advisory names it, where: { note: advisory, message: 1, advisory: MAX_DELIVERIES } }
  - { that: the original is gone, where: { type: state, message: 1, stored: false } }
variants:
  - name: advisories only
    description: An advisory holds a sequence number and no body. Once the original has expired, it points at nothing.
    expect: [lost]
  - name: a relay
    description: A relay copies the original to a dead-letter stream as soon as the advisory comes.
    fixes: advisories only
    broker: { deadLetters: { subject: dead } }
    consumer:
      replicas: 2
      command: '[ ${consumer.index} = 1 ] && exec node worker.js --handler inbox; exec node ../nats/relay.js'
