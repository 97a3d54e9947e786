"""The two local servers: `review`, and `serve`."""
