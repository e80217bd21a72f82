"""What a Report is, and how numbers and attr values are put into one. Nothing here knows an output format."""
