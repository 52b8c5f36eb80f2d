extends: _kafka.yaml
name: Members join and leave with uncommitted work
tags: [K7]
broker: { partitions: 2 }
messages: { count: 4, pace: one-by-one }
faults:
  - { after: db.commit, message: 4, do: add-consumer }
  # Whichever member handles the first record anew.
  - { after: db.commit, message: 1, nth: 2, do: remove-consumer }
observe:
  - that: the group has two members for a while
    where: { note: rebalance, members: 2 }
  - that: the newcomer is given records that the first member had handled
    where: { kind: deliver, by: consumer-2.1 }
variants:
  - name: plain handler
    description: A partition's new owner starts at the committed offset. No process has to crash for work to be done twice.
    consumer: { command: node worker.js --handler plain --commit-every 100 }
    expect: [duplicate]
  - name: inbox handler
    description: The new owner gets the same records, and finds them in the inbox.
    fixes: plain handler
    consumer: { command: node worker.js --handler inbox --commit-every 100 }
