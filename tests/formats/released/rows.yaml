format: 1
name: Ferry
description: Cross now, or wait for calmer water.
convention: tolls are paid on boarding
objective: min
gamma: 0.95
parameters: {toll: 3/2}
start: {quay: 3/4, "(1,2)": 1/4}
terminal: {island: 0, sunk: 40}
transitions:
  - [quay, cross, island, 9/10, toll]
  - [quay, cross, sunk, 10%, toll]
  - {state: quay, action: wait, next: "(1,2)", probability: 1, reward: 0.25}
  - ["(1,2)", no, quay, p, 1]
  - ["(1,2)", no, island, 1 - p, 2γ]
