import numpy as np

from breakeven import Case, Peer, Run, serve

peer = Peer("A sum as a dot product, by BLAS")


@peer.op("sum")
def total(case: Case) -> Run:
    values = case.inputs["values"]
    ones = np.ones_like(values)
    return lambda: {"sum": float(values @ ones)}


serve(peer)
