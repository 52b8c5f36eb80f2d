extends: ../consumers/_reference.yaml
name: A replay consumer beside the live one
description: A second consumer reads the stream again from sequence 2. The live durable is sent nothing twice.
tags: [N21, nats]
broker: { kind: jetstream }
consumer:
  command: |
    [ ${consumer.index} = 2 ] && set -- --durable replay --start-seq 2
    exec node worker.js --handler inbox "$@"
faults:
  - { after: ack, message: 3, do: add-consumer }
observe:
  - { that: the replay begins at the second, where: { consumer: replay, message: 2, consumerSeq: 1 } }
  - { that: the replay gets two, where: { kind: deliver, consumer: replay }, count: 2 }
  - { that: the live durable gets each once, where: { kind: deliver, consumer: '${broker.group}' }, count: 3 }
