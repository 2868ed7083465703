"""Learning from episodes: Monte Carlo, TD, Sarsa and Q-learning, with tables or linear features."""
