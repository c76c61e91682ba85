- id: gdl-lint
  name: gdl lint
  description: Report errors and likely slips in .game files and the tables that they name.
  entry: gdl lint --changed
  language: python
  files: (?i)\.(game|csv|tsv|txt)$
  require_serial: true
- id: gdl-fmt
  name: gdl fmt
  description: Put .game files in the one style.
  entry: gdl fmt
  language: python
  files: \.game$
  require_serial: true
