"""The baselines that GNP is compared with: tree GP and tabular Sarsa."""
