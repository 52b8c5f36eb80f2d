extends: _idempotency.yaml
name: A service without idempotency keys
tags: [I7]
consumer:
  env:
    HTTP_URL: ${http.url}
seed:
  once: create table charges (id text primary key, state text)
effects:
  - name: charge
    http: { path: /charges, lookup: '/charges/{id}' }
# Either kill leaves "sending" behind.
faults:
  - { before: http.request, match: POST, message: 1, do: kill }
  - { after: http.request, match: POST, message: 2, do: kill }
variants:
  - name: send again when in doubt
    description: '"sending" does not say whether the request went out. The one that did is sent twice.'
    myth: &myth Recording "sending" before a call and "sent" after it makes the call happen exactly once.
    consumer: { command: node worker.js --handler charge-recorded --in-doubt resend }
    expect: [duplicate]
  - name: do not send when in doubt
    description: '"sending" does not say whether the request went out. The one that did not is never sent.'
    myth: *myth
    # A loss on a redelivery is confirmed with the broker's real timers, so those are short here.
    brokers: [rabbitmq, { kind: jetstream, consumer: { ack_wait: 3s } }, kafka, redis-stream]
    consumer:
      command: node worker.js --handler charge-recorded --in-doubt skip --session-timeout 3000 --heartbeat --claim-after 3000
    expect: [lost]
  - name: look it up before sending again
    description: Only the service knows whether it got the request, so the consumer asks.
    consumer: { command: node worker.js --handler charge-recorded --in-doubt look-up }
    fixes: send again when in doubt
