"""Makes a Python program a peer: a variant that breakeven times, checks and ranks.

breakeven puts this package on the path of the peers that it starts. It needs only NumPy.
"""

from .api import Call, Case, Device, Outputs, Peer, Run
from .serve import serve

__all__ = ["Call", "Case", "Device", "Outputs", "Peer", "Run", "serve"]
