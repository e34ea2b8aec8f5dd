version: 2
project_name: wavegen

before:
  hooks:
    - >-
      sh -c 'mkdir -p bin/completions && go build -o bin/wavegen ./cmd/wavegen &&
      for shell in bash zsh fish; do bin/wavegen completion $shell > bin/completions/wavegen.$shell || exit; done &&
      bin/wavegen completion powershell > bin/completions/wavegen.ps1'

builds:
  - main: ./cmd/wavegen
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.releaseVersion=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - README.md
      - docs/*
      - src: bin/completions/*
        dst: completions
        strip_parent: true

checksum:
  name_template: checksums.txt

changelog:
  use: git

release:
  github: {owner: wavegen-dev, name: wavegen}
  draft: true
