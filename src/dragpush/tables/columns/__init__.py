"""Which columns hold the text and the labels, and what their cells mean."""
