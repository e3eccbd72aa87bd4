"""gnpkit beside its peers, on one core each: `python -m benchmarks.peers --help`."""
