"""Reads what the panels of a picture show. The fixture `drawn` collects them."""

import cv2
import numpy as np


def titled(picture, start):
    """The panels whose title starts so."""
    return [axes for title, axes in picture if title.startswith(start)]


def image_in(axes):
    (image,) = axes.images
    return np.asarray(image.get_array())


def legend_of(axes):
    return [text.get_text().strip() for text in axes.get_legend().get_texts()]


def saved_part(path, axes):
    """The pixels that a panel has in its file, in grey."""
    grey = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    left, bottom, right, top = np.round(axes.get_window_extent().extents).astype(int)
    return grey[len(grey) - top : len(grey) - bottom, left:right]


def likeness(path, axes):
    """The correlation of a panel's image of one channel with those pixels: −1 if dark is high."""
    part = saved_part(path, axes)
    image = cv2.resize(image_in(axes).astype("f4"), part.shape[::-1], interpolation=cv2.INTER_AREA)
    return np.corrcoef(image.ravel(), part.ravel())[0, 1]
