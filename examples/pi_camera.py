"""Name the leaf in front of a Raspberry Pi camera until Ctrl-C: python3 pi_camera.py PACKAGE"""

import contextlib
import sys

from picamera2 import Picamera2

from edgeleaf_runtime import Classifier

classifier = Classifier(sys.argv[1], threads=2)
with Picamera2() as camera, contextlib.suppress(KeyboardInterrupt):
    # Picamera2 names formats from the last byte, so its BGR888 is red first.
    camera.configure(camera.create_preview_configuration({"size": (640, 480), "format": "BGR888"}))
    camera.start()
    while True:
        result = classifier.predict(camera.capture_array())
        print(f"not sure: {result.reason}" if result.unsure else f"{result.label} {result.confidence:.0%}")
