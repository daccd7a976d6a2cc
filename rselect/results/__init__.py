"""What the methods return: Fit, Path and CrossValidation."""
