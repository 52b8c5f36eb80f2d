import type { Program } from './service.ts';

export const toxiproxyProgram: Program = {
  name: 'toxiproxy',
  version: '2.11.0',
  image: 'ghcr.io/shopify/toxiproxy:2.11.0',
  imageData: '/data',
  recipe: { go: 'github.com/Shopify/toxiproxy/v2/cmd/server@v2.11.0' },
  paths: { toxiproxy: { image: '/toxiproxy', native: 'bin/server' } },
};
