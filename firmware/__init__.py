"""The C sources, shipped with the package so that it can build firmware."""
