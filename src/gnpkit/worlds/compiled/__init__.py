"""Worlds made of three small functions that Numba compiles, and the twins of classic control."""
