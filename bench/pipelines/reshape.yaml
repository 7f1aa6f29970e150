# Summarise each order with lambdas over its items.
input:
  file:
    paths: ["${DATA}/orders.jsonl"]
pipeline:
  processors:
    - mapping: |
        root.order = this.id
        root.cents = this.items.map_each(item -> (item.price * 100).round() * item.qty).sum()
        root.units = this.items.fold(0, step -> step.tally + step.value.qty)
        root.premium = this.items.filter(item -> item.price >= 50).map_each(item -> item.sku).sort()
        root.bulk = this.items.any(item -> item.qty > 3)
output:
  file:
    path: ${OUT}/totals.jsonl
    codec: lines
