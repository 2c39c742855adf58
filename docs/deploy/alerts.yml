# Prometheus alert rules for neo-tui. They assume that the scrape job is named neo-tui.
groups:
  - name: neo-tui
    rules:
      # The finding already waited out the client's deadline, so this needs no `for`.
      - alert: NeoCallsStalled
        expr: neo_finding{code="calls.stalled"} == 1
        labels:
          severity: critical
        annotations:
          summary: "Memory Core on {{ $labels.instance }} has finished no call since one hung"

      - alert: NeoCriticalFinding
        expr: neo_finding{level="critical", code!="calls.stalled"} == 1
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.code }} on {{ $labels.instance }}"

      - alert: NeoWarningFinding
        expr: neo_finding{level="warning"} == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.code }} on {{ $labels.instance }}"

      # Rules stay silent on a source that cannot be read, so this one speaks for them.
      - alert: NeoSourceUnreadable
        expr: neo_finding{code="source.unreadable"} == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "neo-tui on {{ $labels.instance }} cannot read a source"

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
