"""What the searches over terms share: the units they move, and models that score moves."""
