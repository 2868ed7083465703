format: 1
name: Ferry
description: "Cross now, or wait for calmer water."
convention: "tolls are paid on boarding"
objective: min
discount: 0.95
parameters:
  toll: 1.5
start:
  quay: 0.75
  "(1,2)": 0.25
terminal:
  island: 0
  sunk: 40
transitions:
  # state, action, next, probability, reward
  - [quay, cross, island, 0.9, toll]
  - [quay, cross, sunk, 0.1, toll]
  - [quay, wait, "(1,2)", 1, 0.25]
  - ["(1,2)", "no", quay, p, 1]
  - ["(1,2)", "no", island, "1 - p", "2γ"]
