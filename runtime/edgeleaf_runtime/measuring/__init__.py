"""The device's half of `edgeleaf bench`: a job in, raw samples and outputs back, no statistics."""
