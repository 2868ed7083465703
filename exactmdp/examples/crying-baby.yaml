name: The crying baby
description: A baby's hunger is hidden, and shows only in its crying (Kochenderfer).
discount: 0.9
transitions:
  sated:
    feed: {to: sated, reward: -5}
    ignore: {to: {sated: 0.9, hungry: 0.1}, reward: 0}
  hungry:
    feed: {to: sated, reward: -15}
    ignore: {to: hungry, reward: -10}
observations:
  sated: {crying: 0.1, quiet: 0.9}
  hungry: {crying: 0.8, quiet: 0.2}
