"""What any program needs from the operating system: files, paths, processes and notices."""
