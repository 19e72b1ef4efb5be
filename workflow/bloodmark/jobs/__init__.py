"""What each rule runs: files in, files out."""
