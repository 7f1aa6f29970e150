# Work out postage, and fall back to a flat rate for the one order in ten whose weight is no number.
input:
  file:
    paths: ["${DATA}/orders.jsonl"]
pipeline:
  processors:
    - try:
        - mapping: |
            root.order = this.id
            root.grams = (this.kg.number() * 1000).round()
        - mutation: |
            root.postage = if this.grams > 20000 { 24.5 } else if this.grams > 2000 { 9.9 } else { 4.25 }
    - catch:
        - log:
            level: DEBUG
            message: order ${! this.id } has no weight
        - mapping: |
            root.order = this.id
            root.postage = 12.5
            root.estimated = true
output:
  file:
    path: ${OUT}/postage.jsonl
    codec: lines
logger:
  # At ERROR or below, Benthos would spend its time logging each failure.
  level: FATAL
