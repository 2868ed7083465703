name: Frozen lake
description: Cross slippery ice to a goal, and keep out of the holes (Gymnasium).
discount: 1
grid: |
  S  .  .  .
  .  H  .  H
  .  .  .  H
  H  .  .  G
terminal: {G: 1, H: 0}
slip: 2/3
paid: entering
actions: [left, down, right, up]
coordinates: index from 0
