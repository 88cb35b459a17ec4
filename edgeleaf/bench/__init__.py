"""The desktop's half of `edgeleaf bench`: stage a job, hand it to each device, and do the statistics."""
