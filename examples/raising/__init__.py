"""Code of other dialects that Trigon raises."""
