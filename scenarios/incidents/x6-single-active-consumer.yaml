# Reported as spring-projects/spring-amqp#2482.
extends: ../rabbitmq/_rabbitmq.yaml
name: The single active consumer is deployed
tags: [X6, incident]
broker: { queue: { arguments: { x-single-active-consumer: true } } }
consumer: { replicas: 2 }
messages: { count: 8 }
order: true
faults:
  - { after: db.commit, message: 1, do: terminate }
  - { before: db.commit, message: 2, do: hold, for: 1s }
variants:
  - name: it cancels, then drains
    description: The cancel makes the other replica active at once. It handles later messages while the first drains its prefetch.
    consumer: { command: node worker.js --handler inbox --prefetch 5 }
    expect: [reordered]
  - name: it closes without a cancel
    description: It stays active until its channel closes. What it had prefetched then goes back to the head of the queue.
    fixes: it cancels, then drains
    consumer: { command: node worker.js --handler inbox --prefetch 5 --stop requeue }
