"""Choose among noisy, costly candidates with few evaluations and a proven answer."""
