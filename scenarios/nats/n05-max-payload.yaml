extends: ../consumers/_reference.yaml
name: A payload above max_payload
description: The client knows the limit from the server's INFO, and refuses the publish. The others are not disturbed.
tags: [N5, nats]
brokers: [nats, jetstream]
broker: { server: { max_payload: 2048 } }
messages:
  except:
    2: { size: 4096 }
faults: []
observe:
  - { that: the publish fails, where: { message: 2, outcome: refused, error: maximum payload exceeded } }
  - { that: the others are confirmed, where: { outcome: confirmed }, count: 2 }
