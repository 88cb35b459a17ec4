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
        classes, second = result.classifications
        scores = {each.category_name: each.score for each in classes.categories}
        answers.append(scores | {second.head_name: sum(each.score for each in second.categories)})
print(json.dumps(answers))
