"""The multi-fragment network: every open end of a partial tour points at its partner.

observation.py   what the network sees. Each folder in problems/ computes its own features
network.py       what the network computes; memory.py is what it carries from step to step
state.py         how the scores fix edges; fragment_state.py is that for the TSP
backend.py       the decoding loop
loss.py          learning from labels, on the instances of pool.py
self_improve.py  and reinforce.py: learning without labels
search/          beam search, reconstruction and the heatmap
engine.py        all that as an `Engine`, on either backend
registration.py  what gives a problem all of this
cpu/             the stock network again, in Numba
"""
