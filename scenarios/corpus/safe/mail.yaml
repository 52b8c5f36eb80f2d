extends: ../_mail.yaml
name: 'Safe: mail at least once'
description: The mail is sent before the commit, and a repeat is accepted.
tags: [safe, any-broker]
brokers: [rabbitmq]
effects:
  - { name: receipt, email: {}, times: at-least-once }
sweep: all
