# Treat orders by their status, and send them to three files or nowhere.
input:
  file:
    paths: ["${DATA}/orders.jsonl"]
pipeline:
  processors:
    - switch:
        - check: this.status == "held"
          processors:
            - mutation: root.queue = "review"
        - check: this.status == "paid"
          processors:
            - mapping: |
                root = this.without("note", "kg")
                root.queue = "packing"
        - processors:
            - mapping: 'root = {"id": this.id, "status": this.status}'
output:
  switch:
    cases:
      - check: this.queue == "review"
        output:
          file:
            path: ${OUT}/review.jsonl
            codec: lines
      - check: this.queue == "packing"
        output:
          file:
            path: ${OUT}/packing.jsonl
            codec: lines
      - check: this.status == "void"
        output:
          drop: {}
      - output:
          file:
            path: ${OUT}/done.jsonl
            codec: lines
