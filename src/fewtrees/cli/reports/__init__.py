"""What the commands print: each result as text, as JSON or as a page."""
