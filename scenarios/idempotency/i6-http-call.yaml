extends: _idempotency.yaml
name: Killed after an HTTP call
tags: [I6]
consumer:
  env:
    HTTP_URL: ${http.url}
effects:
  - name: points
    postgres:
      setup: create table grants (payment_id text, points int); create table inbox (id text primary key)
      query: select payment_id as id from grants
  - name: charge
    http: { idempotencyKey: Idempotency-Key }
faults:
  - { after: http.request, message: 2, do: kill }
variants:
  - name: no key
    description: The transaction around the call is rolled back, and the call is not. The points are granted once, and the customer is charged twice.
    consumer: { command: node worker.js --handler charge }
    expect: [duplicate]
  - name: Idempotency-Key
    description: The call carries the message's id as its key, so the service applies it once.
    consumer: { command: node worker.js --handler charge --key business }
    fixes: no key
