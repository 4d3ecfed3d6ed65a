"""Jobs that take several steps with models: comparing methods and the like."""
