"""Reading files and running text into sentences. Nothing here needs a parser."""
