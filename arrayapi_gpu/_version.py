"""The library's version, and the versions of the standard it answers to."""

__version__ = "0.3.0"

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")
