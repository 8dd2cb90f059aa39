"""The methods of the two papers and their baselines, as printed. They keep their own stopping rules."""
