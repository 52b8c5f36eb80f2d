# What the built-in scenarios have in common. They extend this file, and set consumer.command.
consumer:
  command: node worker.js --handler inbox
  cwd: .
  env:
    BROKER_KIND: ${broker.kind}
    BROKER_URL: ${broker.url}
    BROKER_SOURCE: ${broker.source}
    BROKER_GROUP: ${broker.group}
    DATABASE_URL: ${postgres.url}
effects:
  - name: points
    postgres:
      setup: |
        create table grants (seq serial, payment_id text, points int);
        create table inbox (id text primary key, at timestamptz default now())
      query: select payment_id as id from grants order by seq
# The reference consumer keeps nothing for later, so there is little to wait for.
patience: 1s
