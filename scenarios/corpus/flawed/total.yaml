extends: ../_corpus.yaml
name: 'Flawed counter: a total kept apart'
description: Each grant happens once, but the total is updated after the commit, and a crash leaves it behind.
tags: [flawed]
consumer: { command: node worker.js --handler total-apart }
seed:
  once: create table totals as select 0 as points
invariants:
  - name: the total is the sum of the grants
    sql: select points = (select sum(points) from grants) from totals
sweep: crash
expect: [invariant]
