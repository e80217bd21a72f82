"""A file or a folder for each command: a Program in, a typed answer out, and the Report of that answer."""
