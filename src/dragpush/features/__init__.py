"""Text to sparse rows: fold, split, number, count, weigh."""
