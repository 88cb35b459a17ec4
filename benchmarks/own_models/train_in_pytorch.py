"""Fine-tune a timm model and export it, as a PyTorch user would: train_in_pytorch.py MODEL PHOTOS OUT.onnx

It runs in an environment of its own, with torch, torchvision, timm and onnx, and knows nothing of edgeleaf.
"""

import sys

import timm
import torch
from torch.utils.data import DataLoader
from torchvision import datasets, transforms

EPOCHS, BATCH, RATE = 3, 16, 1e-3
TRAINED_SHARE = 0.5  # of the parameter tensors, from the last


def main(name, photos, out):
    torch.manual_seed(0)
    steps = [transforms.Resize((224, 224)), transforms.RandomHorizontalFlip(), transforms.ToTensor()]
    steps.append(transforms.Normalize(timm.data.IMAGENET_DEFAULT_MEAN, timm.data.IMAGENET_DEFAULT_STD))
    train = datasets.ImageFolder(f"{photos}/train", transforms.Compose(steps))
    batches = DataLoader(train, BATCH, shuffle=True, drop_last=True)
    model = timm.create_model(name, pretrained=True, num_classes=len(train.classes))
    model = model.to(memory_format=torch.channels_last)
    parameters = list(model.parameters())
    for parameter in parameters[: round((1 - TRAINED_SHARE) * len(parameters))]:
        parameter.requires_grad = False
    optimizer = torch.optim.AdamW(parameters)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, RATE, EPOCHS * len(batches))
    for _ in range(EPOCHS):
        for pixels, truth in batches:
            with torch.autocast("cpu"):
                loss = torch.nn.functional.cross_entropy(model(pixels), truth)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
    axes = {"input": {0: "batch"}}
    sample = torch.zeros(1, 3, 224, 224)
    torch.onnx.export(model.eval(), sample, out, input_names=["input"], dynamic_axes=axes, dynamo=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
