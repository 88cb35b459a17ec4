"""Random weights for a DINOv2 of two narrow layers."""

import math

import numpy as np
from safetensors.numpy import save_file

SIDE, PATCH, WIDTH = 64, 16, 128


def write_dinov2(path):
    random, cells = np.random.default_rng(0), (SIDE // PATCH) ** 2
    tensors = {
        "embeddings.cls_token": random.normal(0, 1, (1, 1, WIDTH)),
        "embeddings.position_embeddings": random.normal(0, 0.3, (1, cells + 1, WIDTH)),
    }

    def layer(name, *shape):
        centre, spread = (0, math.prod(shape[1:]) ** -0.5) if shape[1:] else (1, 0.1)
        tensors[f"{name}.weight"] = random.normal(centre, spread, shape)
        tensors[f"{name}.bias"] = random.normal(0, 0.1, shape[0])

    layer("embeddings.patch_embeddings.projection", WIDTH, 3, PATCH, PATCH)
    layer("layernorm", WIDTH)
    for name in "encoder.layer.0", "encoder.layer.1":
        for part in "attention.query", "attention.key", "attention.value", "output.dense":
            layer(f"{name}.attention.{part}", WIDTH, WIDTH)
        layer(f"{name}.mlp.fc1", 2 * WIDTH, WIDTH)
        layer(f"{name}.mlp.fc2", WIDTH, 2 * WIDTH)
        for number in 1, 2:
            layer(f"{name}.norm{number}", WIDTH)
            tensors[f"{name}.layer_scale{number}.lambda1"] = random.uniform(0, 1, WIDTH)
    save_file({name: value.astype(np.float32) for name, value in tensors.items()}, path)
