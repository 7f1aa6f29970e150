# Pass every order on whole, with fields worked out from it.
input:
  file:
    paths: ["${DATA}/orders.jsonl"]
pipeline:
  processors:
    - mapping: |
        root = this
        root.reference = "%s-%v".format(this.buyer.country, this.id)
        root.currency = match this.buyer.country {
          "US" => "USD"
          "GB" => "GBP"
          "JP" => "JPY"
          "PL" => "PLN"
          _ => "EUR"
        }
    - mutation: |
        root.open = ["paid", "held"].contains(this.status)
        root.item_count = this.items.length()
output:
  file:
    path: ${OUT}/orders.jsonl
    codec: lines
