//! Named places where hardware leaves NVIDIA's documents.
