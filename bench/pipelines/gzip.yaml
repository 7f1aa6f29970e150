# Read compressed orders, and keep all but the void ones without their buyers.
input:
  file:
    paths: ["${DATA}/orders.jsonl.gz"]
    scanner:
      decompress:
        algorithm: gzip
        into:
          lines: {}
pipeline:
  processors:
    - mapping: |
        root = if this.status == "void" { deleted() } else { this.without("buyer") }
output:
  file:
    path: ${OUT}/orders.jsonl
    codec: lines
