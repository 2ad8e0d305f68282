"""The generator, its mappers and their files."""
