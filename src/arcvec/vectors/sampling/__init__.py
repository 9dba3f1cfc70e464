"""The methods that learn by negative sampling: SG, CBOW, SGdep, LG and DM."""
