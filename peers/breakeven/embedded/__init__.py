"""The peers that a suite can name alone, as in `peers.duckdb = {}`: a file for each."""
