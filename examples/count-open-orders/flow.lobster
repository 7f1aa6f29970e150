# Fetches orders as JSON, counts the open ones with jq, and reports by template.
#   headrace run flow.lobster --var api=https://shop.example.com/api
name: count-open-orders
version: 1.0.0
trigger: manual
args:
  api: {required: true, description: The base URL of the shop's API}
steps:
  - id: fetch
    type: http
    config:
      url: ${api}/orders
      retries: 2

  - id: count
    type: transform
    input: $steps.fetch.json
    config:
      expression: '{open: map(select(.state == "open")) | length, all: length}'

  - id: report
    type: template
    input: $steps.count.json
    config:
      template: |
        {{ input.open }} of {{ input.all }} orders are open.
