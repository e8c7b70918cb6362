pipeline: converted/qlik_avro_to_ems.yaml
env: [EMS_KEY=local-only]
group: connect-purchases
source: qlik.BUY.PURCHASES
sinks: {dead: 1}
schemas: [resources/samples/qlik_orders.avsc]
records:
  # INSERT 1001, total 120.5, ordered_at 2026-01-31 10:00:00.123456, due_date 2026-02-14
  - {key: "1001", value: !!binary AAAAAAHSDwIELxICNDIwMjYtMDEtMzEgMTA6MDA6MDAuMTIzNDU2AhQyMDI2LTAyLTE0AAA=}
  # INSERT 1002, total 8.0, ordered_at 2026-01-31 10:00:01.000000, due_date 2026-02-31
  - {key: "1002", value: !!binary AAAAAAHUDwIEAyACNDIwMjYtMDEtMzEgMTA6MDA6MDEuMDAwMDAwAhQyMDI2LTAyLTMxAAA=}
  # DELETE 1001, total null, ordered_at null, due_date null
  - {key: "1001", value: !!binary AAAAAAHSDwAAAAAE}
  - {key: "1003", value: not Avro}
