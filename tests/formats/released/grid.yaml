grid: |
  S  #  +2
  m  A  G
terminal: {G: -1}
rewards: {m: -5}
jumps: {A: {to: m, reward: 3}}
step: -0.1
bump: -1
slip: {left: 0.1, back: 0.2}
actions: [up, right, stay]
paid: entering
coordinates: row,column from 0
discount: 0.8
