# Make a record of each item, and carry the order's facts over in metadata.
input:
  file:
    paths: ["${DATA}/orders.jsonl"]
pipeline:
  processors:
    - mapping: |
        meta order = this.id
        meta country = this.buyer.country
        root = this.items
    - unarchive:
        format: json_array
    - mutation: |
        root.order = @order
        root.country = @country
output:
  file:
    path: ${OUT}/items.jsonl
    codec: lines
