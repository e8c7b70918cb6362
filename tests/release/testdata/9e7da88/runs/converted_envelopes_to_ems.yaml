pipeline: converted/envelopes_to_ems.yaml
group: connect-returns
source: returns
records:
  - value: '{"schema":{"type":"struct","fields":[{"field":"why","type":"string","optional":true,"default":"unknown"},{"field":"item","type":"struct","fields":[{"field":"count","type":"int16"}]}]},"payload":{"why":null,"item":{"count":2}}}'
