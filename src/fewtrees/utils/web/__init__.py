"""What any local web server needs: guards, static files and listening."""
