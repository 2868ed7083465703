discount: 0.9
terminal: [sold]
start: new
rescale: true
transitions:
  new:
    use: {new: 3, worn: 1}
    sell: sold
  worn:
    use: {worn: [0.5, 2], sold: [0.5, -1]}
    oil: {to: {new: 0.25, worn: 0.75}, reward: -3}
    sell: {to: sold, reward: 4}
    lend: [[worn, 1/2, 5], [worn, 1/2, 7]]
rewards: {new: {use: 6}}
