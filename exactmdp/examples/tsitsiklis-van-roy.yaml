name: Tsitsiklis and Van Roy's counterexample
description: Least-squares sweeps of the estimates w and 2w can diverge (Sutton and Barto, example 11.1).
start: first
terminal: [end]
transitions:
  first:
    go: {to: second, reward: 0}
  second:
    go: {to: {second: 1 - epsilon, end: epsilon}, reward: 0}
