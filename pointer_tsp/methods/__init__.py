"""The networks, one folder for each method, and what the rest of the package knows of them.

protocols.py    what a model and its engine are
objective.py    what the training loop asks of an objective
registry.py     every `--model` and `--objective`
networks.py     building a network; variables.py copies its weights
engines.py      choosing what runs it
decoder.py      greedy, sampling, beam search and reconstruction, through any engine
"""
