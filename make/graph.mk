# Causal graphs, identification and single what-if queries.
