extends: _corpus.yaml
consumer:
  command: node worker.js --handler mail
  env:
    SMTP_URL: ${smtp.url}
seed:
  once: create table inbox (id text primary key)
