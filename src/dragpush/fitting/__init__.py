"""Counted text to a finished model: hold-out, learning, calibration, rounding and updates."""
