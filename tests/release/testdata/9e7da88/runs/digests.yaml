pipeline: pipelines/digests.yaml
group: digests
source: in
sinks: {out: 1}
records:
  - value: '{"sha1":"Café","sha512":"Café"}'
