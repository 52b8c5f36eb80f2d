# The catalogue in shards and a search with a new seed, on the official images. See docs/nightly.md.
name: Nightly

on:
  schedule:
    - cron: '17 2 * * *'
  workflow_dispatch:

permissions:
  contents: read

env:
  SHARDS: 4

jobs:
  run:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        part: [1, 2, 3, 4, search]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
          cache: npm
      - run: npm ci
      - name: Run this part
        env:
          PART: ${{ matrix.part }}
        # A shard sees only a share of each sweep, so the verdict is left to the merge. Root may cut a disk's power.
        run: |
          if [ "$PART" = search ]; then
            what=(explore scenarios/search/safe.yaml --budget 5m)
          else
            what=(run scenarios --shard "$PART/$SHARDS")
          fi
          sudo --preserve-env env "PATH=$PATH" node dist/harness/cli/main.js "${what[@]}" \
            --runtime containers --seed "$((GITHUB_RUN_ID % 4294967296))" || test -f ackproof-report/result.json
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: part-${{ matrix.part }}
          path: ackproof-report
          retention-days: 3

  report:
    needs: run
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: read
      actions: read
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
          cache: npm
      - run: npm ci
      - uses: actions/download-artifact@v4
        with:
          pattern: part-*
          path: parts
      - name: Fetch the last report as the baseline
        continue-on-error: true # There is none on the first night.
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          last=$(gh run list --workflow nightly.yml --branch "$GITHUB_REF_NAME" --status completed --limit 1 \
            --json databaseId --jq '.[0].databaseId')
          test -n "$last" && gh run download "$last" --name ackproof-report --dir baseline
      - name: Merge, and judge
        run: |
          compare=()
          if [ -f baseline/result.json ]; then compare=(--baseline baseline); fi
          node dist/harness/cli/main.js report parts/* "${compare[@]}"
      - name: Put the summary on the job's page
        if: ${{ !cancelled() }}
        run: cat ackproof-report/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: ackproof-report
          path: ackproof-report
