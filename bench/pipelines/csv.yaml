# Turn CSV rows with quoted fields into typed, nested JSON.
input:
  csv:
    paths: ["${DATA}/shipments.csv"]
pipeline:
  processors:
    - mapping: |
        root.order = this.order.int64()
        root.to = {"name": this.recipient, "address": this.address, "country": this.country}
        root.carrier = this.carrier.uppercase()
        root.parcels = this.parcels.int64()
        root.cost = this.cost.number()
output:
  file:
    path: ${OUT}/shipments.jsonl
    codec: lines
