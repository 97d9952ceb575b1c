//! The results that NVIDIA's documents allow.
