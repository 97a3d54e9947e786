"""The parsing server, which also speaks UDPipe's protocol."""
