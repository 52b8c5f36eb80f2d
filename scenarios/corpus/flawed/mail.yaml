extends: ../_mail.yaml
name: 'Flawed mail: inside the transaction'
description: The transaction is rolled back, and the mail is not.
tags: [flawed]
effects:
  - { name: receipt, email: {} }
sweep: crash
expect: [duplicate]
