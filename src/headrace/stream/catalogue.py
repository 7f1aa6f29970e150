"""The components by name. Only those that a file uses are imported."""

# ruff: noqa: SIM905

SUPPORTED = {
    "input": {
        "csv": "csv:CsvInput",
        "file": "file:FileInput",
        "generate": "generate:Generate",
        "stdin": "stdin:Stdin",
    },
    "scanner": {
        "csv": "csv:CsvScanner",
        "decompress": "wrappers:Decompress",
        "lines": "lines:LinesScanner",
        "skip_bom": "wrappers:SkipBom",
        "to_the_end": "to_the_end:ToTheEnd",
    },
    "processor": {
        "bloblang": "mapping:MappingProcessor",
        "catch": "flow:Catch",
        "log": "log:Log",
        "mapping": "mapping:MappingProcessor",
        "mutation": "mapping:Mutation",
        "noop": "flow:Noop",
        "python": "python:Python",
        "switch": "flow:Switch",
        "try": "flow:Try",
        "unarchive": "unarchive:Unarchive",
    },
    "output": {
        "drop": "routing:Drop",
        "file": "file:FileOutput",
        "stdout": "stdout:Stdout",
        "switch": "routing:SwitchOutput",
    },
}

# Names that Benthos or Expanso has and Headrace lacks, so that they are not reported as slips.
ELSEWHERE = {
    "input": """
        amqp_0_9 amqp_1 aws_kinesis aws_s3 aws_sqs azure_blob_storage azure_cosmosdb azure_queue_storage
        azure_table_storage batched broker cockroachdb_changefeed dynamic file_tail gcp_bigquery_select
        gcp_cloud_storage gcp_pubsub gcp_spanner_cdc http_client http_server inproc kafka kafka_franz mongodb_cdc
        mqtt mysql_cdc nats nats_jetstream nats_object_store nsq parquet postgres_cdc pulsar read_until
        redis_streams resource sequence sftp socket socket_server sql_select subprocess websocket zmq4
    """.split(),
    "scanner": """
        chunker json_array json_documents re_match switch tar
    """.split(),
    "processor": """
        archive avro aws_bedrock_chat aws_lambda benchmark bounds_check branch cache cached command compress crash
        decompress dedupe for_each grok group_by group_by_value http insert_part javascript jmespath jq json_schema
        metadata metric nats_kv nats_request_reply ollama_chat ollama_embeddings openai_chat_completion
        openai_embeddings openai_image_generation openai_speech parallel parquet_encode parse_log processors
        protobuf qdrant rate_limit resource retry schema_registry_decode select_parts sleep split sql_select
        subprocess sync_response text_chunker try_catch while workflow xml
    """.split(),
    "output": """
        amqp_0_9 amqp_1 aws_dynamodb aws_kinesis aws_kinesis_firehose aws_s3 aws_sns aws_sqs azure_blob_storage
        azure_cosmosdb azure_queue_storage azure_table_storage broker cache cassandra drop_on dynamic elasticsearch
        elasticsearch_v8 fallback gcp_bigquery gcp_bigquery_write_api gcp_cloud_storage gcp_pubsub http_client
        http_server inproc kafka kafka_franz mongodb mqtt nats nats_jetstream nsq pulsar qdrant redis_hash
        redis_streams reject reject_errored resource retry socket splunk_hec sql_insert sql_raw subprocess
        sync_response websocket zmq4
    """.split(),
}
