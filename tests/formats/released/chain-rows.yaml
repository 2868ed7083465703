discount: 3/4
chain:
  - [dry, wet, 1]
  - [wet, dry, 1/5]
  - [wet, wet, 4/5]
rewards: {wet: 2}
paid: entering
