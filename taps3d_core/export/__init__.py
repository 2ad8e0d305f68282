"""From fields to a finished mesh, and from that to files and pictures."""
