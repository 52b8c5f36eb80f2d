# For handlers whose effect is an HTTP call.
extends: _corpus.yaml
consumer:
  env:
    HTTP_URL: ${http.url}
effects:
  - name: charge
    http: { path: /charges, idempotencyKey: Idempotency-Key }
seed:
  once: |
    create table inbox (id text primary key);
    create table grants (payment_id text, points int)
