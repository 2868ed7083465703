"""The topics of learning from episodes, linear features, and policies that explore."""
