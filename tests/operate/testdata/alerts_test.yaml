# For "promtool test rules". Each alert has a series that fires it and one that must not.
rule_files: [../../../resources/monitoring/prometheus_alerts.yaml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'up{instance="down"}', values: 1x40 0x50}
      - {series: 'input_received{instance="down"}', values: 0x40 stale}
      - {series: 'up{instance="not nekton"}', values: 0x90}
      - {series: 'process_start_time_seconds{instance="not nekton"}', values: 0+1x90}
      - {series: 'up{instance="looping"}', values: 1x90}
      - {series: 'input_received{instance="looping"}', values: 0x90}
      - {series: 'process_start_time_seconds{instance="looping"}', values: 0+1x90}
      - {series: 'process_start_time_seconds{instance="down"}', values: 0x35 1x5}

      - {series: 'nekton_pipeline_state{stream="bad record", state="failed"}', values: 0x58 1x32}
      - {series: 'nekton_pipeline_state{stream="no broker", state="starting"}', values: 1x90}
      - {series: 'nekton_pipeline_state{stream="just started", state="starting"}', values: _x58 1x30}
      - {series: 'nekton_pipeline_state{stream="no sink", state="waiting"}', values: 0x30 1x60}
      - {series: 'nekton_pipeline_state{stream="blip", state="waiting"}', values: 0x57 1x33}
      - {series: 'nekton_pipeline_state{stream="filling a batch", state="running"}', values: 1x90}
      - {series: 'nekton_pipeline_state{stream="filling a batch", state="waiting"}', values: 0x90}
      - {series: 'nekton_pipeline_state{stream="filling a batch", state="failed"}', values: 0x90}
      - {series: 'nekton_retries{instance="outage"}', values: 0+12x90}
      - {series: 'nekton_retries{instance="blip"}', values: 0x57 3x33}

      - {series: 'nekton_kafka_lag{stream="filling a batch", topic="t"}', values: 0x30 1+100x60}
      - {series: 'nekton_kafka_lag{stream="a", topic="shared"}', values: 600000x90}
      - {series: 'nekton_kafka_lag{stream="b", topic="shared"}', values: 600000x90}
      - {series: 'nekton_kafka_lag{stream="b", topic="shared", instance="failed too"}', values: 600000x90}
      - {series: 'nekton_kafka_lag{topic="catching up"}', values: 9000000-1000x90}
      - {series: 'nekton_kafka_lag{topic="idle"}', values: 0x90}
      - {series: 'nekton_kafka_lag{topic="just assigned"}', values: _x58 50x30}

      - {series: 'nekton_records_skipped{instance="first"}', values: _x55 1x35}
      - {series: 'nekton_records_skipped{instance="again"}', values: 1x55 2x35}
      - {series: 'nekton_records_skipped{instance="long ago"}', values: 1x90}
      - {series: 'nekton_records_missed{instance="first"}', values: _x55 50x35}
      - {series: 'nekton_records_missed{instance="long ago"}', values: 50x90}
      - {series: 'nekton_records_dead_lettered{instance="first"}', values: _x55 1x35}
      - {series: 'nekton_records_dead_lettered{instance="again"}', values: 1x55 2x35}
      - {series: 'nekton_records_dead_lettered{instance="long ago"}', values: 1x90}

      - {series: 'nekton_rules_age_seconds{instance="failing"}', values: 0+60x90}
      - {series: 'nekton_rules_reload_failures{instance="failing"}', values: 0+1x90}
      - {series: 'nekton_rules_age_seconds{instance="cached"}', values: 0+60x90}
      - {series: 'nekton_rules_reload_failures{instance="cached"}', values: 0x90}

      - {series: 'nekton_ems_upload_seconds_bucket{job="slow", le="30"}', values: 0+1x90}
      - {series: 'nekton_ems_upload_seconds_bucket{job="slow", le="120"}', values: 0+2x90}
      - {series: 'nekton_ems_upload_seconds_bucket{job="slow", le="+Inf"}', values: 0+2x90}
      - {series: 'nekton_ems_upload_seconds_bucket{job="fast", le="30"}', values: 0+2x90}
      - {series: 'nekton_ems_upload_seconds_bucket{job="fast", le="120"}', values: 0+2x90}
      - {series: 'nekton_ems_upload_seconds_bucket{job="fast", le="+Inf"}', values: 0+2x90}
    promql_expr_test:
      - expr: count without (alertstate, severity, state) (ALERTS{alertstate="firing"})
        eval_time: 1h
        exp_samples:
          - {value: 1, labels: '{alertname="NektonDown", instance="down"}'}
          - {value: 1, labels: '{alertname="NektonRestarting", instance="looping"}'}
          - {value: 1, labels: '{alertname="NektonCannotConnect", stream="no broker"}'}
          - {value: 1, labels: '{alertname="NektonFailed", stream="bad record"}'}
          - {value: 1, labels: '{alertname="NektonRetrying", instance="outage"}'}
          - {value: 1, labels: '{alertname="NektonPartitionStuck", stream="no sink"}'}
          - {value: 1, labels: '{alertname="NektonLagHigh", topic="catching up"}'}
          - {value: 1, labels: '{alertname="NektonRecordsSkipped", instance="first"}'}
          - {value: 1, labels: '{alertname="NektonRecordsSkipped", instance="again"}'}
          - {value: 1, labels: '{alertname="NektonRecordsMissed", instance="first"}'}
          - {value: 1, labels: '{alertname="NektonDeadLetters", instance="first"}'}
          - {value: 1, labels: '{alertname="NektonDeadLetters", instance="again"}'}
          - {value: 1, labels: '{alertname="NektonRulesStale", instance="failing"}'}
          - {value: 1, labels: '{alertname="NektonEMSUploadsSlow", job="slow"}'}
