# note 1
server:
    port: 8080   # trailing
    host: "0.0.0.0"
    name: 'it''s'
    empty:
    tls: {enabled: true, ciphers: [a, "b c", 3], none: {}}

# note 2
spring.profiles.active: dev
hosts:
- alpha
- name: beta
  weight: 1.5
  tags: []
- - nested
  - list
-
  late: start
script: |   # header
  echo one

  echo two
folded: >-
  long
  line
wrapped: one
  two
grid: [
  {x: 1, z: 2},  # first
  {x: 3},
]
城市: 北京
last:
    deep:
        text: |
            tail
