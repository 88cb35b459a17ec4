"""Fine-tune timm's mobile networks on the labels, as a skilled PyTorch user would.

It runs in an environment of its own, with torch, torchvision, timm and onnx, and knows nothing of edgeleaf.

    fine_tune.py pace WORK           each network's ONNX file, and its training photos per CPU-second
    fine_tune.py train WORK PHOTOS   every set that WORK lists, on a GPU if there is one
"""

import json
import math
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image
from torch.nn import functional

NETWORKS = {
    "MobileNetV3-Small": "mobilenetv3_small_100.lamb_in1k",
    "MobileNetV3-Large": "mobilenetv3_large_100.ra_in1k",
    "MobileNetV4-Conv-Small": "mobilenetv4_conv_small.e2400_r224_in1k",
    "EfficientNet-Lite0": "efficientnet_lite0.ra_in1k",
}
SIDES, RATES = (160, 128, 224), (3e-4, 1e-3, 3e-3)  # the rate is chosen at the first side
BATCH, MAX_EPOCHS, CHECKS = 32, 40, 8
WORKING_SIDE, LEAST_AREA, JITTER = 256, 0.35, 0.2


class Classifier(torch.nn.Module):
    """Takes values from 0 to 1."""

    def __init__(self, name, classes):
        super().__init__()
        self.network = timm.create_model(NETWORKS[name], pretrained=True, num_classes=classes, drop_rate=0.2)
        torch.nn.init.normal_(self.network.get_classifier().weight, std=0.01)
        for key in "mean", "std":
            self.register_buffer(key, torch.tensor(self.network.pretrained_cfg[key]).view(1, 3, 1, 1))

    def forward(self, photos):
        return self.network((photos - self.mean) / self.std)


def augmented(photos, side):
    """Crops, mirrors both ways, brightness and contrast."""
    area, stretch, x, y, across, down, light, contrast = torch.rand(8, len(photos), device=photos.device)
    share, stretch = (LEAST_AREA + (1 - LEAST_AREA) * area).sqrt(), (0.3 * stretch - 0.15).exp()
    width, height, zero = (share * stretch).clamp(max=1), (share / stretch).clamp(max=1), 0 * x
    rows = [width * (across - 0.5).sign(), zero, (2 * x - 1) * (1 - width)]
    rows += [zero, height * (down - 0.5).sign(), (2 * y - 1) * (1 - height)]
    line = (torch.arange(side, device=photos.device) + 0.5) * 2 / side - 1
    places = torch.stack([*torch.meshgrid(line, line, indexing="xy"), line.new_ones(side, side)], -1)
    grid = places @ torch.stack(rows, 1).view(-1, 1, 2, 3).transpose(2, 3)
    photos = functional.grid_sample(photos / 255, grid, padding_mode="border", align_corners=False)
    light, contrast = (1 + JITTER * (2 * each.view(-1, 1, 1, 1) - 1) for each in (light, contrast))
    grey = photos.mean((1, 2, 3), keepdim=True)
    return ((grey + (photos - grey) * contrast) * light).clamp(0, 1)


def stepper(model, photos, truth, side):
    """A function that takes one step at a given learning rate."""
    device, on_gpu = photos.device, photos.is_cuda
    model.to(device, memory_format=torch.channels_last).train()
    rate, chosen = torch.zeros((), device=device), torch.arange(BATCH, device=device)
    optimizer = torch.optim.AdamW(model.parameters(), rate, weight_decay=0.05, fused=True, capturable=on_gpu)
    in_bf16 = on_gpu or torch.cpu._is_avx512_bf16_supported()

    def work():
        batch = augmented(photos[chosen], side).contiguous(memory_format=torch.channels_last)
        with torch.autocast(device.type, torch.bfloat16, in_bf16, cache_enabled=False):
            loss = functional.cross_entropy(model(batch), truth[chosen], label_smoothing=0.1)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()

    if on_gpu:  # launching so small a network's kernels one by one takes longer than running them
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda.synchronize()
            work()
        with torch.cuda.graph(recorded := torch.cuda.CUDAGraph()):
            work()

    def step(indices, value):
        chosen.copy_(indices)
        rate.fill_(value)
        recorded.replay() if on_gpu else work()

    return step


@torch.no_grad()
def accuracy(model, photos, truth):
    answers = torch.cat([model.eval()(batch / 255).argmax(1) for batch in photos.split(64)])
    model.train()
    return 100 * (answers == truth).float().mean().item()


def trained(name, side, rate, steps, splits):
    """The test accuracy is that of the check with the best validation accuracy."""
    torch.manual_seed(0)
    (photos, truth), checks = splits["train"], []
    model = Classifier(name, int(truth.max()) + 1)
    step = stepper(model, photos, truth, side)
    order = torch.cat([torch.randperm(len(truth)) for _ in range(MAX_EPOCHS + 1)]).to(photos.device)
    for done in range(1, steps + 1):
        schedule = min(10 * done / steps, 1) * (1 + math.cos(math.pi * done / steps)) / 2
        step(order[(done - 1) * BATCH : done * BATCH], rate * schedule)
        if done * CHECKS % steps < CHECKS:
            checks.append({split: accuracy(model, *splits[split, side]) for split in ("val", "test")})
    best = max(reversed(checks), key=lambda check: check["val"])
    return {"network": name, "side": side, "rate": rate, "steps": steps, **best}


def loaded(root, rows, side):
    def read(row):
        return np.asarray(Image.open(root / row[0]).convert("RGB").resize((side, side), Image.BILINEAR))

    device = "cuda" if torch.cuda.is_available() else "cpu"
    with ThreadPoolExecutor() as pool:
        photos = torch.tensor(np.stack(list(pool.map(read, rows))), device=device).permute(0, 3, 1, 2)
    return photos, torch.tensor([row[1] for row in rows], device=device)


def train(work, root):
    paces = json.loads((work / "paces.json").read_text())
    for listing in sorted(work.glob("*/photos.json")):
        job = json.loads(listing.read_text())
        splits = {
            (split, side): loaded(root, job[split], side) for split in ("val", "test") for side in SIDES
        }
        splits["train"] = loaded(root, job["train"], WORKING_SIDE)
        for name in NETWORKS:
            if (out := listing.with_name(f"{name}.json")).exists():
                continue
            rows, rates = [], RATES
            for side in SIDES:
                photos = min(paces[f"{name} {side}"] * job["seconds"], MAX_EPOCHS * len(job["train"]))
                runs = [trained(name, side, rate, int(photos / BATCH), splits) for rate in rates]
                rows.append(max(runs, key=lambda run: run["val"]))
                rates = [rows[-1]["rate"]]
                print(listing.parent.name, rows[-1], flush=True)
            device = torch.cuda.get_device_name() if torch.cuda.is_available() else "CPU"
            out.write_text(json.dumps([row | {"trained_on": device} for row in rows]))


def pace(work):
    torch.set_num_threads(1)
    paces, photos = {}, torch.randint(256, (BATCH, 3, WORKING_SIDE, WORKING_SIDE), dtype=torch.uint8)
    for name in NETWORKS:
        for side in SIDES:
            model, file = Classifier(name, 27), work / f"{name} {side}.onnx"
            torch.onnx.export(model.eval(), torch.zeros(1, 3, side, side), file, dynamo=False)
            step, times = stepper(model, photos, torch.arange(BATCH) % 27, side), []
            for _ in range(2):
                began = time.process_time()
                step(torch.arange(BATCH), 1e-4)
                times.append(time.process_time() - began)
            paces[file.stem] = BATCH / min(times)
    (work / "paces.json").write_text(json.dumps(paces))


if __name__ == "__main__":
    {"pace": pace, "train": train}[sys.argv[1]](*map(Path, sys.argv[2:]))
