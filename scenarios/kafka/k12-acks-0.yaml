extends: _kafka.yaml
name: The producer's connection is cut
tags: [K12]
producer: { retries: 5 }
faults:
  - { before: publish, message: 2, do: cut, for: 200ms }
variants:
  - name: acks=0
    description: The producer waits for no answer, so it believes a record sent that never arrived, and has no reason to retry.
    broker: { acks: 0 }
    expect: [lost]
  - name: acks=all
    description: The missing answer shows the failure, and the producer sends the record again.
    fixes: acks=0
