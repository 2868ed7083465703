name: Cliff walking
description: Each move costs 1; a fall costs 100, and leads back to the start (Sutton and Barto).
discount: 1
grid: |
  .  .  .  .  .  .  .  .  .  .  .  .
  .  .  .  .  .  .  .  .  .  .  .  .
  .  .  .  .  .  .  .  .  .  .  .  .
  S  C  C  C  C  C  C  C  C  C  C  G
traps:
  C: {to: S, reward: -100}
terminal: [G]
step: -1
coordinates: row,column from 0
