set -e
[ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --no-audit --no-fund
