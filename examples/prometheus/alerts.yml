groups:
  - name: webmcp-proxy
    rules:
      # Many pages have no form, so misses alone mean nothing. This fires when the last hour's
      # pages should have given ten stamps or more, going by the past week, and gave none.
      - alert: WebMCPRuleStoppedMatching
        expr: |
          sum by (job, rule) (increase(webmcp_stamps_total[1h])) == 0
          and
          sum by (job, rule) (increase(webmcp_findings_total{code="no-match"}[1h]))
            * sum by (job, rule) (increase(webmcp_stamps_total[7d]))
            / (
                sum by (job, rule) (increase(webmcp_stamps_total[7d]))
              + sum by (job, rule) (increase(webmcp_findings_total{code="no-match"}[7d]))
            ) >= 10
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The rule {{ $labels.rule }} no longer finds its form.

      - alert: WebMCPConfigRefused
        expr: min by (job) (webmcp_config_valid) == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The saved config is bad. The old rules are running, but a restart would fail.

      - alert: WebMCPOriginFailing
        expr: |
          sum by (job) (rate(webmcp_origin_errors_total[5m]))
            / sum by (job) (rate(webmcp_requests_total[5m])) > 0.05
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: More than 5% of requests get no whole answer from the origin.
