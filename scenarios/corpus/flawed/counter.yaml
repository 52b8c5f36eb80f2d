extends: ../_counter.yaml
name: 'Flawed counter: no dedupe'
description: points = points + 10 leaves no second row to give it away.
tags: [flawed]
consumer: { command: node worker.js --handler counter }
sweep: crash
expect: [duplicate]
