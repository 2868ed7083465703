chain:
  dry: {dry: 2/3, wet: 1/3}
  wet: {dry: 1/2, flood: 1/2}
terminal: [flood]
rewards: {dry: 1, flood: -8}
