import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

// Imports go down this list only. See docs/architecture.md.
const LAYERS = [
  ['cli'],
  ['explore'],
  ['trial'],
  ['scenario'],
  ['faults'],
  ['brokers', 'effects'],
  ['wire'],
  ['runtime'],
  ['reports'],
  ['check'],
  ['history'],
];

const importsGoDown = LAYERS.flatMap((layer, depth) =>
  layer.map((folder) => {
    const forbidden = LAYERS.slice(0, depth + 1)
      .flat()
      .filter((other) => other !== folder);
    const pattern = { regex: `^(\\.\\./)+(harness/)?(${forbidden.join('|')})/`, message: 'Imports go one way.' };
    return {
      files: [`${folder === 'reports' ? '' : 'harness/'}${folder}/**/*.ts`],
      rules: { 'no-restricted-imports': ['error', { patterns: forbidden.length ? [pattern] : [] }] },
    };
  }),
);

export default defineConfig(
  { ignores: ['**/dist', 'ackproof-report', '**/node_modules', '**/.venv', '**/target'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ['reports/assets/*.js'], languageOptions: { globals: globals.browser, sourceType: 'script' } },
  {
    files: ['harness/**/*.{ts,js}', 'reports/**/*.ts', 'scenarios/consumers/**/*.js'],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: { '@typescript-eslint/no-floating-promises': 'error' },
  },
  {
    files: ['harness/**/*.ts', 'reports/**/*.ts'],
    rules: { '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }] },
  },
  importsGoDown,
);
