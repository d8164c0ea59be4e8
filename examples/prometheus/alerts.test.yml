# promtool test rules alerts.test.yml

rule_files: [alerts.yml]
evaluation_interval: 5m

tests:
  - name: a theme update after three hours; rules whose forms are rare or still there stay quiet
    interval: 5m
    input_series:
      - {series: 'webmcp_stamps_total{rule="contact"}', values: 0+10x36 360+0x24}
      - {series: 'webmcp_findings_total{rule="contact",code="no-match"}', values: 0+0x36 10+10x24}
      - {series: 'webmcp_stamps_total{rule="rare"}', values: 0 1 2+0x60}
      - {series: 'webmcp_findings_total{rule="rare",code="no-match"}', values: 0+100x62}
      - {series: 'webmcp_stamps_total{rule="search"}', values: 0+50x62}
      - {series: 'webmcp_findings_total{rule="search",code="no-match"}', values: 0+50x62}
    alert_rule_test:
      - {eval_time: 3h, alertname: WebMCPRuleStoppedMatching, exp_alerts: []}
      - eval_time: 4h15m
        alertname: WebMCPRuleStoppedMatching
        exp_alerts:
          - exp_labels: {rule: contact, severity: warning}
            exp_annotations: {summary: The rule contact no longer finds its form.}

  - name: a bad file, and an origin that fails one request in ten, among many probes
    interval: 1m
    input_series:
      - {series: webmcp_config_valid, values: 0+0x20}
      - {series: webmcp_requests_total, values: 0+130x20}
      - {series: webmcp_origin_duration_seconds_count, values: 0+9x20}
      - {series: 'webmcp_origin_errors_total{reason="connect"}', values: 0+1x20}
    alert_rule_test:
      - eval_time: 15m
        alertname: WebMCPConfigRefused
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The saved config is bad. The old rules are running, but a restart would lose them.
      - eval_time: 15m
        alertname: WebMCPOriginFailing
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: More than 5% of requests get no whole answer from the origin.}

  - name: a tool turns to unknown after two hours; its namesake, and a rare tool, stay quiet
    interval: 5m
    input_series:
      - {series: 'webmcp_calls_total{site="shop",tool="contact",outcome="sent"}', values: 0+2x24 48+0x24}
      - {series: 'webmcp_calls_total{site="shop",tool="contact",outcome="unknown"}', values: 0+0x24 2+2x24}
      - {series: 'webmcp_calls_total{site="shop",tool="contact",outcome="waiting"}', values: 0+3x49}
      - {series: 'webmcp_calls_total{site="www",tool="contact",outcome="sent"}', values: 0+2x49}
      - {series: 'webmcp_calls_total{site="www",tool="contact",outcome="error"}', values: 0+2x49}
      - {series: 'webmcp_calls_total{site="www",tool="rare",outcome="error"}', values: 0+0x30 3+0x18}
    alert_rule_test:
      - {eval_time: 2h, alertname: WebMCPToolFailing, exp_alerts: []}
      - eval_time: 3h10m
        alertname: WebMCPToolFailing
        exp_alerts:
          - exp_labels: {site: shop, tool: contact, severity: warning}
            exp_annotations: {summary: Calls of contact on shop end in error or unknown.}

  - name: one small site's origin is down beside a large one that is well
    interval: 1m
    input_series:
      - {series: 'webmcp_origin_duration_seconds_count{site="www"}', values: 0+10000x20}
      - {series: 'webmcp_origin_errors_total{site="www",reason="connect"}', values: 0+1x20}
      - {series: 'webmcp_origin_errors_total{site="shop",reason="connect"}', values: 0+10x20}
    alert_rule_test:
      - eval_time: 15m
        alertname: WebMCPOriginFailing
        exp_alerts:
          - exp_labels: {site: shop, severity: critical}
            exp_annotations: {summary: More than 5% of requests get no whole answer from the origin.}
