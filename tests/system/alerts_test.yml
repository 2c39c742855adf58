rule_files:
  - ../../docs/deploy/alerts.yml
tests:
  - interval: 1m
    input_series:
      - {series: 'neo_finding{instance="a", code="calls.stalled", level="critical"}', values: "_ _ 1x30"}
      - {series: 'neo_finding{instance="b", code="rem.stalled", level="critical"}', values: "1x30"}
      - {series: 'neo_finding{instance="b", code="calls.slow", level="warning"}', values: "1x30"}
      - {series: 'neo_finding{instance="b", code="kb.demand-gap", level="info"}', values: "1x30"}
      - {series: 'neo_finding{instance="c", code="source.unreadable", level="unknown"}', values: "1x30"}
      - {series: 'up{instance="a", job="neo-tui"}', values: "1x30"}
      - {series: 'up{instance="d", job="neo-tui"}', values: "0x30"}
      - {series: 'neo_snapshot_timestamp_seconds{instance="a"}', values: "0+60x30"}
      - {series: 'neo_snapshot_timestamp_seconds{instance="e"}', values: "0x30"}
    alert_rule_test:
      - {eval_time: 1m, alertname: NeoCallsStalled, exp_alerts: []}
      - eval_time: 2m
        alertname: NeoCallsStalled
        exp_alerts:
          - exp_labels: {instance: a, code: calls.stalled, level: critical, severity: critical}
            exp_annotations: {summary: Memory Core on a has finished no call since one hung}
      - eval_time: 20m
        alertname: NeoCriticalFinding
        exp_alerts:
          - exp_labels: {instance: b, code: rem.stalled, level: critical, severity: critical}
            exp_annotations: {summary: rem.stalled on b}
      - {eval_time: 14m, alertname: NeoWarningFinding, exp_alerts: []}
      - eval_time: 20m
        alertname: NeoWarningFinding
        exp_alerts:
          - exp_labels: {instance: b, code: calls.slow, level: warning, severity: warning}
            exp_annotations: {summary: calls.slow on b}
      - eval_time: 20m
        alertname: NeoSourceUnreadable
        exp_alerts:
          - exp_labels: {instance: c, code: source.unreadable, level: unknown, severity: warning}
            exp_annotations: {summary: neo-tui on c cannot read a source}
      - eval_time: 20m
        alertname: NeoExporterDown
        exp_alerts:
          - exp_labels: {instance: d, job: neo-tui, severity: warning}
            exp_annotations: {summary: neo-tui on d does not answer}
      - eval_time: 20m
        alertname: NeoSnapshotStale
        exp_alerts:
          - exp_labels: {instance: e, severity: warning}
            exp_annotations: {summary: neo-tui on e is serving an old snapshot}
