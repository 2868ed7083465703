name: The tiger
description: A tiger hides behind one of two doors, and listening is noisy (Kaelbling, Littman and Cassandra).
discount: 0.95
transitions:
  left:
    listen: {to: left, reward: -1}
    open-left: {to: {left: 1/2, right: 1/2}, reward: -100}
    open-right: {to: {left: 1/2, right: 1/2}, reward: 10}
  right:
    listen: {to: right, reward: -1}
    open-left: {to: {left: 1/2, right: 1/2}, reward: 10}
    open-right: {to: {left: 1/2, right: 1/2}, reward: -100}
observations:  # where the tiger is heard
  listen:
    left: {left: p, right: 1 - p}
    right: {left: 1 - p, right: p}
  open-left: {left: 1/2, right: 1/2}
  open-right: {left: 1/2, right: 1/2}
parameters: {p: 0.85}
