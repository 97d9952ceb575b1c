//! A differential fuzzer for the CUDA texture path.

mod case;
mod driver;
mod generate;
mod kernel;
mod model;
mod random;
#[cfg(test)]
mod testing;
