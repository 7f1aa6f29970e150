# Pulls, tests, builds and deploys the project in `checkout`, and then sees that the service answers.
#   headrace run flow.lobster --var checkout=../shop --var health=https://shop.example.com/health
name: deploy
args:
  checkout: {default: .}
  health: {required: true}
cwd: ${checkout}
steps:
  - id: pull
    type: shell
    config: {command: git pull --ff-only}

  - id: test
    type: shell
    dependsOn: pull
    config: {command: make test}

  - id: build
    type: shell
    dependsOn: test
    config: {command: make build}

  - id: deploy
    type: shell
    dependsOn: build
    config: {command: make deploy}

  - id: verify
    type: http
    dependsOn: deploy
    retry: {max: 5, delay_ms: 200, backoff: exponential}
    config:
      url: ${health}
      expectedStatus: 200
