# Replace the buyer with a keyed hash, and mask addresses and telephone numbers in notes.
input:
  file:
    paths: ["${DATA}/orders.jsonl"]
pipeline:
  processors:
    - mapping: |
        root = this
        root.buyer = this.buyer.without("name", "email")
        root.buyer.key = this.buyer.email.lowercase().hash("hmac_sha256", "not-a-secret").encode("hex")
        root.note = if this.exists("note") {
          this.note.re_replace_all("[\\w.+-]+@[\\w.-]+", "[address]").re_replace_all("\\d{3}-\\d{4}", "[number]")
        }
output:
  file:
    path: ${OUT}/orders.jsonl
    codec: lines
