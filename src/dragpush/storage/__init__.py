"""The model file, and writing any file whole or not at all."""
