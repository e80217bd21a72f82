"""The command line: the only user of typer, standard output and exit codes."""
