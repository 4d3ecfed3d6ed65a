"""Labels that a person gives: the marks of a review, and corrected sheets."""
