# Turn lines of a text log into JSON with a regular expression.
input:
  file:
    paths: ["${DATA}/gateway.log"]
pipeline:
  processors:
    - mapping: |
        let fields = content().string().re_find_object(
          """^(?P<at>\S+) (?P<level>[A-Z]+) \[(?P<service>\w+)\] client=(?P<client>[\d.]+) trace=(?P<trace>\w+) took=(?P<ms>[\d.]+)ms (?P<text>.*)$"""
        )
        root = $fields.without("0")
        root.level = $fields.level.lowercase()
        root.ms = $fields.ms.number()
output:
  file:
    path: ${OUT}/log.jsonl
    codec: lines
