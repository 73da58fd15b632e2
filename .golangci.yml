version: "2"
run:
  timeout: 30m
linters:
  enable: [copyloopvar, durationcheck, gocritic, misspell, nilnesserr, revive, unconvert, unparam, wastedassign]
  settings:
    errcheck:
      exclude-functions: [(io.ReadCloser).Close, (*os.File).Close, fmt.Fprint]
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: unused-parameter
        - name: var-naming
    staticcheck:
      # ST1005: messages start with names such as Options.Keep and Helm.
      checks: [all, -ST1005, -QF1001]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
