"""Evaluating a model on a set of instances, beside references and classical baselines."""
