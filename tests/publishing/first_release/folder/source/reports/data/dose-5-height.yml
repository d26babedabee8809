separator: comma
decimal: point
header: '1'
lines: 2-end
origin:
  exported: 79eb20025f6bb46a2ce46494e90b6a2988fa6c12b57f09e900f2abd49deedb67
  file: dose +5.csv
  fingerprint: b95949c7195f924592f4a71360f6e9d45876d7fbb11bbfe3f56e317a653385f5
  account:
  - The file was read as comma-separated text, with 6 rows of data (lines 2 to 7).
  in_time_order: false
  columns:
    height:
      account: []
      sorted_by_other: false
      levels: []
