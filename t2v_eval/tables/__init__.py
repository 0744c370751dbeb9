"""Reads users' files (CSV, xlsx, JSON and YAML) into rows of named fields."""
