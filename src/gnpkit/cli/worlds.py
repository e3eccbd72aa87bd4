"""Commands about worlds: check and worlds."""
