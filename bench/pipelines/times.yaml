# Read times in two notations, and write them in named zones.
input:
  csv:
    paths: ["${DATA}/shipments.csv"]
pipeline:
  processors:
    - mapping: |
        let booked = this.booked.ts_parse("2006-01-02T15:04:05Z07:00")
        let delivered = this.delivered.ts_strptime("%d/%m/%Y %H:%M:%S")
        root.order = this.order
        root.booked = $booked.ts_format("Mon 2 Jan 2006 15:04 MST", "America/New_York")
        root.delivered = $delivered.ts_strftime("%Y-%m-%d %H:%M", "Europe/Berlin")
        root.transit_seconds = $delivered.ts_unix() - $booked.ts_unix()
output:
  file:
    path: ${OUT}/times.jsonl
    codec: lines
