name: Jack's car rental
description: Move cars overnight between two sites; it is large unless --set cars=5 (Sutton and Barto).
discount: 0.9
constants: {cars: 20, most_moved: 5}
rules:
  state: {first: 0..cars, second: 0..cars}
  action:
    moved: -min(second, most_moved)..min(first, most_moved)
  draw: {asked1: poisson(3), asked2: poisson(4), returned1: poisson(3), returned2: poisson(2)}
  let:
    ready1: min(first - moved, cars)
    ready2: min(second + moved, cars)
  next:
    first: min(max(ready1 - asked1, 0) + returned1, cars)
    second: min(max(ready2 - asked2, 0) + returned2, cars)
  reward: 10 * mean(min(ready1, asked1)) + 10 * mean(min(ready2, asked2)) - 2 * abs(moved)
