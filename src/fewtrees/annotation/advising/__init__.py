"""Getting advice: from a language model, through a server or a chat, or from another parser."""
