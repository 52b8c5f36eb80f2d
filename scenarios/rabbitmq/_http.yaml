# The handler calls a service that fails message 3 once. It requeues once, and dead-letters on a second attempt.
extends: _dead-letters.yaml
consumer:
  command: node worker.js --handler charge-only --attempts 2
  env: { HTTP_URL: '${http.url}', DATABASE_URL: null }
effects:
  - name: charge
    http: { replies: [{ messages: [3], first: 1, status: 503 }] }
