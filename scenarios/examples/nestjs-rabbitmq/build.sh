set -e
[ -e dist/built ] && [ -z "$(find package-lock.json tsconfig.json src -newer dist/built)" ] && exit
npm ci --no-audit --no-fund
npm run build
touch dist/built
