"""The ONNX importer, through which every other format passes."""
