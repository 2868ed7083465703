name: Russell and Norvig's two-state world
description: Two hidden states, of which B pays 1, and a sensor that is right six times in ten.
discount: 1
transitions:
  A:
    stay: {A: 0.9, B: 0.1}
    go: {A: 0.1, B: 0.9}
  B:
    stay: {A: 0.1, B: 0.9}
    go: {A: 0.9, B: 0.1}
rewards: {A: 0, B: 1}
observations:
  A: {A: 0.6, B: 0.4}
  B: {A: 0.4, B: 0.6}
