"""Where and when work runs: threads, partitions, spilling, budgets and progress."""
