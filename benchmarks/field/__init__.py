"""edgeleaf from photos alone, beside fine-tuned timm models, on field photos."""
