"""Models trained in PyTorch and brought as ONNX. See docs/benchmarks.md."""
