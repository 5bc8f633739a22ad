"""What OpenCV draws: videos and strips of silhouettes. Nothing here loads Matplotlib."""
