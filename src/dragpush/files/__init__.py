"""Users' tables in and out, and the model file."""
