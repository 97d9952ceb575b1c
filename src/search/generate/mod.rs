//! Making cases: from bytes, aimed at some features, or around a person's own.

mod aim;
mod around;
mod baseline;
mod choices;
mod coordinates;
mod copy;
mod extent;
mod form;
mod input;
mod instruction;
mod kernel;
pub mod large;
mod launch;
mod mapping;
mod misuse;
mod parts;
mod placement;
mod points;
mod sampler;
mod steps;
mod storage;
mod surface;
mod swarm;
#[cfg(test)]
mod tests;

pub use {
    aim::Aim, around::Seeds, baseline::baseline, extent::Scale, input::*, points::probes,
    steps::typical_step, surface::with_operands as surface_operands,
};
