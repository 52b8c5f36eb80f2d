extends: _rabbitmq.yaml
name: No binding matches the routing key
tags: [R7]
broker:
  exchanges: [{ name: payments }]
  bindings: [{ exchange: payments }]
  publish: { exchange: payments }
messages:
  except: { 2: { subject: misspelt } }
faults: []
variants:
  - name: confirms alone
    description: A confirm says that the broker is done with the message, also when it has dropped it for want of a queue.
    observe:
      - { that: it was confirmed, where: { outcome: confirmed, message: 2 } }
    expect: [lost]
  - name: mandatory
    description: The broker returns the message before it confirms it, so the producer knows that the publish failed.
    fixes: confirms alone
    broker: { publish: { mandatory: true } }
    observe:
      - { that: it was returned, where: { outcome: returned, message: 2 } }
