"""The default method: evolve graphs, accumulate and tune rules, shrink, and choose."""
