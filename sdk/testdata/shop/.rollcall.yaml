items:
  rate: 100
