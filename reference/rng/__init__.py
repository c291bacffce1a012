"""Random number generators, distributions and sampling."""
