separator: comma
decimal: point
header: '1'
lines: 2-end
origin:
  exported: efabf6a3f006ff12fa756d7658ca65ae66e13e32faa1837d636d4179866f0024
  file: dose +5.csv
  fingerprint: b95949c7195f924592f4a71360f6e9d45876d7fbb11bbfe3f56e317a653385f5
  account:
  - The file was read as comma-separated text, with 6 rows of data (lines 2 to 7).
  in_time_order: false
  columns:
    mass:
      account: []
      sorted_by_other: false
      levels:
      - '1.5'
      - '2.5'
      - '4'
      - '3.5'
      - '2'
      - '6.5'
