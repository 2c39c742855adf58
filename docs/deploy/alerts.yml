# Prometheus alert rules for neo-tui. They assume that the scrape job is named neo-tui.
groups:
  - name: neo-tui
    rules:
      - record: neo:finding:unsilenced
        expr: neo_finding == 1 unless neo_finding_silenced

      # Each finding that stands, labelled as the symptoms of its own level would name it. A critical finding also
      # speaks for warnings, so it appears at both levels.
      - record: neo:finding:as_cause
        expr: |
          max without (code) (
            label_replace(
              neo:finding:unsilenced or label_replace(neo:finding:unsilenced{level="critical"}, "level", "warning", "", ""),
              "caused_by", "$1", "code", "(.*)"
            )
          )

      # A symptom does not page while its cause does, unless it is the graver of the two.
      - record: neo:finding:headline
        expr: |
          neo:finding:unsilenced
          unless ignoring (caused_by) (neo_finding_symptom and ignoring (code) neo:finding:as_cause)

      # The finding already waited out the client's deadline, so this needs no `for`.
      - alert: NeoCallsStalled
        expr: neo:finding:headline{code="calls.stalled"}
        labels:
          severity: critical
        annotations:
          summary: "Memory Core on {{ $labels.instance }} has finished no call since one hung"

      - alert: NeoCriticalFinding
        expr: neo:finding:headline{level="critical", code!="calls.stalled"}
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.code }} on {{ $labels.instance }}"

      - alert: NeoWarningFinding
        expr: neo:finding:headline{level="warning"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.code }} on {{ $labels.instance }}"

      # Rules stay silent on a source that cannot be read, so this one speaks for them.
      - alert: NeoSourceUnreadable
        expr: neo:finding:headline{code="source.unreadable"}
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "neo-tui on {{ $labels.instance }} cannot read a source"

      - alert: NeoStatusUnknown
        expr: neo:finding:headline{level="unknown", code!="source.unreadable"}
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "neo-tui on {{ $labels.instance }} cannot vouch for the deployment: {{ $labels.code }}"

      - alert: NeoExporterDown
        expr: up{job="neo-tui"} == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "neo-tui on {{ $labels.instance }} does not answer"

      - alert: NeoSnapshotStale
        expr: time() - neo_snapshot_timestamp_seconds > 300
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "neo-tui on {{ $labels.instance }} is serving an old snapshot"
