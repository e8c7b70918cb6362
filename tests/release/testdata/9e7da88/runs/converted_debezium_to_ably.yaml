pipeline: converted/debezium_to_ably.yaml
group: connect-seats
source: theatre.seats
records:
  - key: '{"schema":{"type":"struct","fields":[{"field":"seat","type":"string"}]},"payload":{"seat":"A1"}}'
    value: '{"schema":{"type":"struct","name":"theatre.seats.Envelope","fields":[{"type":"struct","optional":true,"fields":[{"field":"free","type":"boolean"}],"field":"before"},{"type":"struct","optional":true,"fields":[{"field":"free","type":"boolean"}],"field":"after"},{"field":"op","type":"string"}]},"payload":{"before":null,"after":{"free":true},"op":"c"}}'
  - {key: null, value: '{"after":{"free":true},"op":"c"}'} # no channel, so skipped
  - {key: '{"seat":"A1"}', value: '{"before":null,"after":{"free":false},"op":"u"}'}
  - {key: '{"seat":"A1"}', value: null}
