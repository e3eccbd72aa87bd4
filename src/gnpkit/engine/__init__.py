"""The episode loop, its compilation, and running it in parallel."""
