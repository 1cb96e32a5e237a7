# Call stacks: pruning, regressions and relations.
