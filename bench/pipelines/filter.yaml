# Keep the orders that need attention, and a few of their fields.
input:
  file:
    paths: ["${DATA}/orders.jsonl"]
pipeline:
  processors:
    - mapping: |
        root = if this.status == "held" || (this.status == "void" && this.buyer.country != "US") {
          {"order": this.id, "status": this.status, "contact": this.buyer.email, "since": this.at}
        } else {
          deleted()
        }
output:
  file:
    path: ${OUT}/attention.jsonl
    codec: lines
