"""Unicode text to tokens, stems, pieces and phrases."""
