"""The register of studies, their options, and running them on files."""
