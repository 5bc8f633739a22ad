"""gaitdyn's scene model beside OpenCV's, on the KTH walking videos.

    python benchmarks/subtractors.py DATA/kth

All feed the same tracking, screening and recognizer. OpenCV's have their default settings, less
their shadows and specks, and first learn from the opening six seconds, as gaitdyn's does.
"""

import sys
from itertools import islice

import cv2
import kth

from gaitdyn.capture.video import Video

RIVALS = {
    "OpenCV MOG2": cv2.createBackgroundSubtractorMOG2,
    "OpenCV KNN": cv2.createBackgroundSubtractorKNN,
}


def segmenter(create, path):
    model = create()
    for frame in islice(Video(path).frames(), 6 * kth.FPS):
        model.apply(frame.image)
    brush = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (3, 5))

    def mask(frame):
        moving = cv2.medianBlur((model.apply(frame) == 255).view("u1"), 3)
        return cv2.morphologyEx(moving, cv2.MORPH_CLOSE, brush)

    return mask


if __name__ == "__main__":
    paths = {clip: kth.video(sys.argv[1], *clip) for clip in kth.CROSSINGS}
    print(kth.header())
    for name, create in RIVALS.items():
        walks = {c: kth.read(path, segmenter=segmenter(create, path)) for c, path in paths.items()}
        print(kth.row(name, walks), flush=True)
    print(kth.row("Built in", {clip: kth.read(path) for clip, path in paths.items()}))
