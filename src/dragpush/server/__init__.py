"""The HTTP servers: a model's, and the labelling page's. They need the extra "serve"."""
