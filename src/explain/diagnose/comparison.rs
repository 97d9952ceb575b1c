//! What is found out about the numbers that a person typed in.

use super::doubt::Doubt;
use crate::model::deviation::Deviation;
use serde::Serialize;

/// A claim beside what its fetch returns.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    pub fetch: String,
    /// The device's, or else the model's.
    pub value: String,
    pub got: Option<Compared>,
    pub expected: Option<Compared>,
    /// What the address modes made of a fetch that leaves the texture.
    pub moved: Option<String>,
    /// What the nearest texel's centre gives, if the fetch is at a corner that looks like one.
    #[serde(skip)]
    pub centre: Option<Fit>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Compared {
    pub printed: String,
    /// Whether the fetch's value prints this way.
    pub agrees: bool,
    /// The changes that give this very number, likeliest first.
    pub suspects: Vec<Fit>,
    /// Why the first of those may give it by chance.
    pub doubt: Option<Doubt>,
    /// The known deviation that can give it, if the documents do not allow it.
    pub deviation: Option<Deviation>,
    /// Whether the textbook formula gives it.
    pub is_textbook: bool,
    /// Whether NVIDIA's documents allow it.
    pub is_allowed: bool,
    #[serde(skip)]
    pub is_zero: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Fit {
    pub change: String,
    pub fix: String,
    pub value: String,
    /// The keys of `[sampler]` that it changes, if it changes nothing else.
    pub sampler: Vec<String>,
}
