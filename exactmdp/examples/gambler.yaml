name: Gambler
description: Stake part of a capital on a coin that wins with probability p, to reach 100 (Sutton and Barto).
discount: 1
parameters: {p: 0.4}
constants: {goal: 100}
convention: rewards R(s′) are paid on entering a state
rules:
  state:
    capital: 0..goal
  until: capital = 0 or capital = goal
  action:
    stake: 1..min(capital, goal - capital)
  draw:
    coin: {heads: p, tails: 1 - p}
  next:
    capital: capital + stake if coin = heads else capital - stake
  reward: 1 if capital' = goal else 0
