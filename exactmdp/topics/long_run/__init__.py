"""The topics of average reward, chains, plans and linear programs."""
