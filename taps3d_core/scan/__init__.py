"""What is measured of each mesh for the backbone to learn."""
