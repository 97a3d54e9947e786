"""What any program needs: atomic files, versioned JSON, typed settings, progress, worker processes."""
