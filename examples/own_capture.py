"""Names people from two cameras that this program reads itself.

    python own_capture.py SIDE FRONT Ada    # enrols whoever passes as Ada
    python own_capture.py SIDE FRONT        # names them

SIDE and FRONT are videos that start together, or the numbers of two cameras. Ctrl-C ends it.
"""

import sys
import time
from contextlib import suppress

import cv2

import gaitdyn

side, front, *name = sys.argv[1:]
is_live = side.isdecimal()
sources = {"side": side, "front": front}
captures = {camera: cv2.VideoCapture(int(s) if is_live else s) for camera, s in sources.items()}

gallery = gaitdyn.Gallery("hall.gait")
monitor = gaitdyn.Monitor(gallery, rigs={"hall": ["side", "front"]})


def report(passings):
    for walk, found in passings:
        if name:
            gallery.enroll(name[0], walk)
            print("Enrolled", name[0], walk.cameras)
        else:
            print(found.name or "unknown", walk.cameras)


with suppress(KeyboardInterrupt):
    while captures:
        for camera, capture in list(captures.items()):
            has_frame, frame = capture.read()
            time_s = time.time() if is_live else capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            if has_frame:
                report(monitor.push(camera, time_s, frame))
            else:
                del captures[camera]
report(monitor.finish())
