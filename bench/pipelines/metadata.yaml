# Keep facts about each order in metadata, and build an envelope from them later.
input:
  file:
    paths: ["${DATA}/orders.jsonl"]
pipeline:
  processors:
    - mapping: |
        meta country = this.buyer.country.lowercase()
        meta status = this.status
        meta key = this.id.string()
    - mutation: |
        meta topic = "orders." + @country + "." + @status
    - mapping: |
        root.topic = @topic
        root.key = @key
        root.source = @path.filepath_split().index(-1)
        root.items = this.items
output:
  file:
    path: ${OUT}/envelopes.jsonl
    codec: lines
