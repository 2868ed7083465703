"""The topics of value iteration, policy iteration and a finite horizon."""
