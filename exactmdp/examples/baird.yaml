name: Baird's counterexample
description: Off-policy TD with linear features diverges here (Baird; Sutton and Barto, figure 11.1).
discount: 0.99
transitions:
  s1:
    dashed: {to: {s1: 1/6, s2: 1/6, s3: 1/6, s4: 1/6, s5: 1/6, s6: 1/6}, reward: 0}
    solid: {to: s7, reward: 0}
  s2:
    dashed: {to: {s1: 1/6, s2: 1/6, s3: 1/6, s4: 1/6, s5: 1/6, s6: 1/6}, reward: 0}
    solid: {to: s7, reward: 0}
  s3:
    dashed: {to: {s1: 1/6, s2: 1/6, s3: 1/6, s4: 1/6, s5: 1/6, s6: 1/6}, reward: 0}
    solid: {to: s7, reward: 0}
  s4:
    dashed: {to: {s1: 1/6, s2: 1/6, s3: 1/6, s4: 1/6, s5: 1/6, s6: 1/6}, reward: 0}
    solid: {to: s7, reward: 0}
  s5:
    dashed: {to: {s1: 1/6, s2: 1/6, s3: 1/6, s4: 1/6, s5: 1/6, s6: 1/6}, reward: 0}
    solid: {to: s7, reward: 0}
  s6:
    dashed: {to: {s1: 1/6, s2: 1/6, s3: 1/6, s4: 1/6, s5: 1/6, s6: 1/6}, reward: 0}
    solid: {to: s7, reward: 0}
  s7:
    dashed: {to: {s1: 1/6, s2: 1/6, s3: 1/6, s4: 1/6, s5: 1/6, s6: 1/6}, reward: 0}
    solid: {to: s7, reward: 0}
