"""The box as a service of its operating system."""
