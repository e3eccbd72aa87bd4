"""Pools of if-then rules: accumulating, matching, tuning and shrinking them."""
