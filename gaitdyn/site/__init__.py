"""A running site: pushed frames and streams to answers, the site's file, and kept passages."""
