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

  - name: a cause pages, and its symptoms do not
    interval: 1m
    input_series:
      - {series: 'neo_finding{instance="a", code="provider.failing", level="critical"}', values: "1x30"}
      - {series: 'neo_finding{instance="a", code="memory.drain-stalled", level="critical"}', values: "1x30"}
      - {series: 'neo_finding{instance="a", code="calls.refused", level="warning"}', values: "1x30"}
      - {series: 'neo_finding_symptom{instance="a", code="memory.drain-stalled", level="critical", caused_by="provider.failing"}', values: "1x30"}
      - {series: 'neo_finding_symptom{instance="a", code="calls.refused", level="warning", caused_by="provider.failing"}', values: "1x30"}
      - {series: 'neo_finding{instance="b", code="calls.refused", level="warning"}', values: "1x30"}
    alert_rule_test:
      - eval_time: 20m
        alertname: NeoCriticalFinding
        exp_alerts:
          - exp_labels: {instance: a, code: provider.failing, level: critical, severity: critical}
            exp_annotations: {summary: provider.failing on a}
      - eval_time: 20m
        alertname: NeoWarningFinding
        exp_alerts:
          - exp_labels: {instance: b, code: calls.refused, level: warning, severity: warning}
            exp_annotations: {summary: calls.refused on b}

  - name: a symptom that is graver than its cause still pages
    interval: 1m
    input_series:
      - {series: 'neo_finding{instance="a", code="task.starved", level="warning"}', values: "1x30"}
      - {series: 'neo_finding{instance="a", code="rem.stalled", level="critical"}', values: "1x30"}
      - {series: 'neo_finding_symptom{instance="a", code="rem.stalled", level="critical", caused_by="task.starved"}', values: "1x30"}
    alert_rule_test:
      - eval_time: 20m
        alertname: NeoCriticalFinding
        exp_alerts:
          - exp_labels: {instance: a, code: rem.stalled, level: critical, severity: critical}
            exp_annotations: {summary: rem.stalled on a}

  - name: a silenced finding pages only once its silence has ended
    interval: 1m
    input_series:
      - {series: 'neo_finding{instance="a", code="calls.stalled", level="critical"}', values: "1x30"}
      - {series: 'neo_finding_silenced{instance="a", code="calls.stalled", level="critical"}', values: "1x10 stale"}
    alert_rule_test:
      - {eval_time: 10m, alertname: NeoCallsStalled, exp_alerts: []}
      - eval_time: 12m
        alertname: NeoCallsStalled
        exp_alerts:
          - exp_labels: {instance: a, code: calls.stalled, level: critical, severity: critical}
            exp_annotations: {summary: Memory Core on a has finished no call since one hung}

  - name: any other finding of the unknown level pages too
    interval: 1m
    input_series:
      - {series: 'neo_finding{instance="a", code="service.unheard", level="unknown"}', values: "1x30"}
    alert_rule_test:
      - eval_time: 6m
        alertname: NeoStatusUnknown
        exp_alerts:
          - exp_labels: {instance: a, code: service.unheard, level: unknown, severity: warning}
            exp_annotations: {summary: "neo-tui on a cannot vouch for the deployment: service.unheard"}
