"""One set of int8 parameters, under LiteRT's rules, for all three engines."""
