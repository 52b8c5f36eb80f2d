extends: _corpus.yaml
consumer:
  env:
    BROKER_OUTPUT: ${broker.source}-out
seed:
  once: |
    create table inbox (id text primary key);
    create table grants (payment_id text, points int)
effects:
  - name: event
    output: { to: '${broker.source}-out' }
