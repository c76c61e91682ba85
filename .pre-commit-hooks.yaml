- id: gdl-lint
  name: gdl lint
  description: Report errors and likely slips in .game files.
  entry: gdl lint
  language: python
  files: \.game$
  require_serial: true
- id: gdl-fmt
  name: gdl fmt
  description: Put .game files in the one style.
  entry: gdl fmt
  language: python
  files: \.game$
  require_serial: true
