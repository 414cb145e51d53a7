"""Record a function's calls with `sys.monitoring`, as a Trace of its stack and heap."""
