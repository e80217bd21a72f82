"""Answers to Reports: facts, tables of raw values and notes. Nothing here knows an output format."""
