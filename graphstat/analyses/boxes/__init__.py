"""Groups a body's nodes into boxes within boxes. `draw` and the HTML page both show these."""
