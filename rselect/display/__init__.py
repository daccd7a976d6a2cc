"""Tables, plots and R scripts made from results."""
