"""From bytes to timed images: files, folders and streams, and the options for reading them."""
