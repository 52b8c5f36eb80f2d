extends: _corpus.yaml
seed:
  once: create table leases (id text primary key, until timestamptz)
