# Alerts for nekton. Name this file in Prometheus's rule_files, and fit the thresholds to your traffic.
groups:
  - name: nekton
    rules:
      - alert: NektonDown
        # The second half picks out the targets that run a pipeline, whatever their job is called.
        expr: up == 0 and on (job, instance) last_over_time(input_received[1d])
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is down. If it stopped on a record, its last log lines say which."

      - alert: NektonRestarting
        expr: changes(process_start_time_seconds[30m]) > 2 and on (job, instance) last_over_time(input_received[1d])
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} keeps restarting, as it does on a bad record under on_error: stop."

      - alert: NektonFailed
        expr: nekton_pipeline_state{state="failed"} == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} {{ $labels.stream }} on {{ $labels.instance }} has failed. /ready and the log say why."

      - alert: NektonCannotConnect
        expr: nekton_pipeline_state{state="starting"} == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} {{ $labels.stream }} on {{ $labels.instance }} cannot start. /ready says what it needs."

      - alert: NektonPartitionStuck
        # Not the lag, which also stands still while a long batch fills.
        expr: nekton_pipeline_state{state="waiting"} == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} {{ $labels.stream }} on {{ $labels.instance }} is held up. /ready names the component and the partition."

      - alert: NektonRetrying
        expr: rate(nekton_retries[3m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.path }} of {{ $labels.job }} {{ $labels.stream }} keeps retrying. The log says why."

      - alert: NektonLagHigh
        # Processes that failed on the same partition each report its lag.
        expr: sum by (job, stream, topic) (max by (job, stream, topic, partition) (nekton_kafka_lag)) > 1000000
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} {{ $labels.stream }} is more than a million records behind on {{ $labels.topic }}."

      # A counter appears with its first record, which increase() alone would miss.
      - alert: NektonRecordsSkipped
        expr: increase(nekton_records_skipped[15m]) > 0 or (nekton_records_skipped > 0 unless last_over_time(nekton_records_skipped[1h] offset 15m))
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} {{ $labels.stream }} on {{ $labels.instance }} has skipped bad records. The log has their offsets."

      - alert: NektonRecordsMissed
        expr: increase(nekton_records_missed[15m]) > 0 or (nekton_records_missed > 0 unless last_over_time(nekton_records_missed[1h] offset 15m))
        labels: {severity: critical}
        annotations:
          summary: "Records of {{ $labels.topic }} were deleted before {{ $labels.job }} {{ $labels.stream }} read them. The log has their offsets."

      - alert: NektonDeadLetters
        expr: increase(nekton_records_dead_lettered[15m]) > 0 or (nekton_records_dead_lettered > 0 unless last_over_time(nekton_records_dead_lettered[1h] offset 15m))
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} {{ $labels.stream }} on {{ $labels.instance }} has written dead letters. Their headers say why."

      - alert: NektonRulesStale
        expr: nekton_rules_age_seconds > 300 and increase(nekton_rules_reload_failures[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} {{ $labels.stream }} on {{ $labels.instance }} cannot reload its rules, and uses the last good ones until they expire."

      - alert: NektonEMSUploadsSlow
        expr: histogram_quantile(0.9, sum by (job, stream, le) (rate(nekton_ems_upload_seconds_bucket[15m]))) > 30
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "One in ten of the uploads of {{ $labels.job }} {{ $labels.stream }} takes more than 30 seconds."
