"""A Graph goes in and a typed answer comes out. Nothing here prints."""
