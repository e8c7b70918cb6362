# Each rule that matches a document emits one message.

- name: large-unpaid
  query: 'total:[1000.0 TO *] -status:paid'
  template:
    order: '{{id}}'
    alert: '{{customer.name}} owes {{total}}'

- name: picking-list
  query: 'status:paid AND lines.sku:*'
  template:
    '{{#map lines}}': '{{qty}} x {{sku}}'

- name: complaint
  query: 'note:("arrived damaged" OR refund~1)'
  template:
    ticket: 'order-{{id}}'
    phone: '{{customer.phone}}'
  defaults:
    customer.phone: null
