"""What controllers act in: the protocol, the built-in worlds and the adapters."""
