"""Solving one user's instance: the network, local search and the bound, within a time limit."""
