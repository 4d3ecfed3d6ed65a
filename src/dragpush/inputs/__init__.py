"""What Python callers hand over (lists, arrays, columns), checked and put in one shape."""
