"""Seeded generators of large benchmark inputs."""
