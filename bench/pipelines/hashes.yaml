# Fingerprint each order with three hashes and two encodings.
input:
  file:
    paths: ["${DATA}/orders.jsonl"]
pipeline:
  processors:
    - mapping: |
        root.order = this.id
        root.checksum = content().hash("sha256").encode("hex")
        root.avatar = this.buyer.email.hash("md5").encode("hex")
        root.shard_key = this.buyer.email.hash("xxhash64").string()
        root.name = this.buyer.name.encode("base64")
output:
  file:
    path: ${OUT}/fingerprints.jsonl
    codec: lines
