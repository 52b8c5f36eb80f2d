extends: _corpus.yaml
seed:
  each: insert into accounts values ('${message.id}', 0)
effects:
  - name: points
    postgres:
      setup: |
        create table accounts (payment_id text primary key, points int);
        create table inbox (id text primary key)
      query: select payment_id as id, points / 10.0 as count from accounts
