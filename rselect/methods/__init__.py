"""One module per method. Each turns a Design into a Fit or into candidates for a Path."""
