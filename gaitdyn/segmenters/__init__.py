"""From an image to the bodies in it."""
