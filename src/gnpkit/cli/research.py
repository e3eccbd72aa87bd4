"""Commands for research: methods, compare and reproduce."""
