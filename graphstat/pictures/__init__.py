"""Outputs that aren't tables: DOT, images and the HTML page."""
