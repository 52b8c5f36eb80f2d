# kafkajs comes from the parent project, so that wrapper.js can run while this installs.
set -e
[ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --no-audit --no-fund
