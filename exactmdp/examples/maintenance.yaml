name: Machine maintenance
description: Mend a wearing machine in time, or pay for a two-day repair (after Tijms).
objective: min
transitions:
  # Conditions 1 to 4 go from new to worn; 5 and 6 are the two days of a repair.
  1:
    run: {1: 0.9, 2: 0.1}
  2:
    run: {2: 0.8, 3: 0.1, 4: 0.05, 5: 0.05}
    mend: 1
  3:
    run: {3: 0.7, 4: 0.1, 5: 0.2}
    mend: 1
  4:
    run: {4: 0.5, 5: 0.5}
    mend: 1
  5:
    repair: 6
  6:
    repair: 1
rewards:
  2: {mend: 7}
  3: {mend: 7}
  4: {mend: 5}
  5: 10
