"""A Report to text, JSON, CSV or Markdown. Nothing here knows which command made it."""
