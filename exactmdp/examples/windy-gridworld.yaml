name: Windy gridworld
description: Reach a goal across columns in which a wind blows upwards (Sutton and Barto).
discount: 1
grid: |
  .  .  .  .  .  .  .  .  .  .
  .  .  .  .  .  .  .  .  .  .
  .  .  .  .  .  .  .  .  .  .
  S  .  .  .  .  .  .  G  .  .
  .  .  .  .  .  .  .  .  .  .
  .  .  .  .  .  .  .  .  .  .
  .  .  .  .  .  .  .  .  .  .
wind: [0, 0, 0, 1, 1, 1, 2, 2, 1, 0]
terminal: [G]
step: -1
coordinates: row,column from 0
