//! Steers a campaign toward combinations of features and sizes that it has not seen.

mod breeding;
mod combinations;
mod corpus;
mod cost;
mod coverage;
mod learner;
mod rarity;
mod terms;
#[cfg(test)]
mod tests;

pub use {
    breeding::steer,
    coverage::{Coverage, Lesson},
    learner::{Learned, Learner},
};
