extends: ../consumers/_reference.yaml
name: The dead-letter relay is killed before its ack
tags: [N17, nats]
broker:
  kind: jetstream
  consumer: { max_deliver: 1 }
  deadLetters: { advisories: GIVEN_UP, subject: dead }
consumer:
  replicas: 2
  command: '[ ${consumer.index} = 1 ] && exec node worker.js --handler inbox; exec node ../nats/relay.js $RELAY'
messages:
  except:
    2: { body: 'not JSON ${message.id}', poison: true }
faults:
  - { after: output, message: 2, do: kill }
variants:
  - name: plain copy
    description: The relay is a consumer like any other. The advisory comes again, and so does the copy.
    observe:
      - &once { that: there is one dead letter, where: { type: dead-letter, message: 2 }, count: 1 }
    expect: [invariant]
  - name: Nats-Msg-Id
    description: The copy's id is the original's stream and sequence, so the server drops the second.
    fixes: plain copy
    consumer: { env: { RELAY: --msg-id } }
    observe:
      - { that: the relay copies it twice, where: { kind: output, message: 2 }, count: 2 }
      - *once
