"""MODEL PHOTOS.npy: print each photo's label -> score. MediaPipe sends telemetry: run it offline."""

import json
import socket
import sys

import numpy as np

assert not any(name.startswith(("eth", "en", "wl")) for _, name in socket.if_nameindex()), "use unshare -n"

import mediapipe  # noqa: E402

model, photos = sys.argv[1:]
answers = []
with mediapipe.tasks.vision.ImageClassifier.create_from_model_path(model) as classifier:
    for photo in np.load(photos):
        result = classifier.classify(mediapipe.Image(mediapipe.ImageFormat.SRGB, photo))
        answers.append({each.category_name: each.score for each in result.classifications[0].categories})
print(json.dumps(answers))
