# With a single file in place of a folder, only webmcp_calls_total has a site label.

groups:
  - name: webmcp-proxy
    rules:
      # Many pages have no form, so misses alone mean nothing. This fires when the last hour's
      # pages should have given ten stamps or more, going by the past week, and gave none.
      - alert: WebMCPRuleStoppedMatching
        expr: |
          sum by (job, site, rule) (increase(webmcp_stamps_total[1h])) == 0
          and
          sum by (job, site, rule) (increase(webmcp_findings_total{code="no-match"}[1h]))
            * sum by (job, site, rule) (increase(webmcp_stamps_total[7d]))
            / (
                sum by (job, site, rule) (increase(webmcp_stamps_total[7d]))
              + sum by (job, site, rule) (increase(webmcp_findings_total{code="no-match"}[7d]))
            ) >= 10
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The rule {{ $labels.rule }} no longer finds its form.

      # Some errors are normal: an agent gives a bad address, is told so, and tries again.
      - alert: WebMCPToolFailing
        expr: |
          sum by (job, site, tool) (increase(webmcp_calls_total{outcome=~"error|unknown"}[1h]))
            / sum by (job, site, tool) (increase(webmcp_calls_total{outcome!~"waiting|repeated"}[1h])) > 0.8
          and
          sum by (job, site, tool) (increase(webmcp_calls_total{outcome!~"waiting|repeated"}[1h])) >= 10
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Calls of {{ $labels.tool }} on {{ $labels.site }} end in error or unknown.

      - alert: WebMCPConfigRefused
        expr: min by (job, site) (webmcp_config_valid) == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The saved config is bad. The old rules are running, but a restart would lose them.

      # Not divided by webmcp_requests_total: on a quiet site, most of those are probes.
      - alert: WebMCPOriginFailing
        expr: |
          sum by (job, site) (rate(webmcp_origin_errors_total[5m]))
            / sum by (job, site) (
              rate(webmcp_origin_errors_total[5m]) or rate(webmcp_origin_duration_seconds_count[5m])
            ) > 0.05
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: More than 5% of requests get no whole answer from the origin.
