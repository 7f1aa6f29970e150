# Write each order to a folder for its month and a file for its country.
input:
  file:
    paths: ["${DATA}/orders.jsonl"]
pipeline:
  processors:
    - mutation: |
        meta month = this.at.slice(0, 7)
        meta country = this.buyer.country.lowercase()
        root.buyer.country = deleted()
output:
  file:
    path: ${OUT}/${! @month }/${! @country }.jsonl
    codec: lines
