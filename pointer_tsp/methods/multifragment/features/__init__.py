"""What the network sees of each kind of problem, in a folder with the problem's name.

Its `__init__.py` gives `MODELS`, and must be quick to import. Its `state.py` gives `STATE`.
"""
