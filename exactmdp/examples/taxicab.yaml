name: The taxicab
description: Cruise, queue at a stand or wait for a call, in three towns (after Howard).
transitions:
  # next town: [probability, fare]
  A:
    cruise: {A: [1/2, 10], B: [1/4, 4], C: [1/4, 8]}
    stand: {A: [1/16, 8], B: [3/4, 2], C: [3/16, 4]}
    call: {A: [1/4, 4], B: [1/8, 6], C: [5/8, 4]}
  B:
    cruise: {A: [1/2, 14], C: [1/2, 18]}
    stand: {A: [1/16, 8], B: [7/8, 16], C: [1/16, 8]}
  C:
    cruise: {A: [1/4, 10], B: [1/4, 2], C: [1/2, 8]}
    stand: {A: [1/8, 6], B: [3/4, 4], C: [1/8, 2]}
    call: {A: [3/4, 4], B: [1/16, 0], C: [3/16, 8]}
