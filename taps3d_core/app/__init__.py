"""The command line, projects, checks, the playground and presets."""
