"""edgeleaf beside its peers, on the same models and photos. See docs/benchmarks.md."""
