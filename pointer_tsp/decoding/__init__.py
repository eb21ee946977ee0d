"""Making tours with a network: `decoder.py` for every model, over the protocol of `engine.py`."""
