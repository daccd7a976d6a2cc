"""The numbers that methods fit on, and what their rows and columns stand for."""
