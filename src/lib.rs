//! A differential fuzzer for the CUDA texture path.

mod case;
mod driver;
mod generate;
mod kernel;
mod minimize;
mod model;
mod random;
mod sim;
mod run;
#[cfg(test)]
mod testing;

#[doc(hidden)]
pub use sim::library_symbol as simulated_driver_symbol;
