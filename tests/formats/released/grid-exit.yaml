grid:
  - [a, b, goal]
terminal: {goal: 10}
actions: [left, right]
noise: 0
living_reward: r
paid: exit
coordinates: names
