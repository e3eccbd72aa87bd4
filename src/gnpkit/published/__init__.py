"""The published methods: one evolution of graphs, and the parts from which each method is composed."""
