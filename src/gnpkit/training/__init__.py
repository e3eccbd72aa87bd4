"""Runs: settings, methods, the generation loop and checkpoints."""
