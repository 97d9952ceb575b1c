//! What a launch finds behind a handle.

use crate::{
    case::{Binding, Instruction, Layout, Sampler, Stored, View},
    model::{deviation::ChangeUnit, hopper::Unit},
};

/// A texture as one launch sees it.
pub struct Snapshot {
    pub binding: Binding,
    pub layout: Layout,
    pub view: Option<View>,
    pub sampler: Sampler,
    pub texels: Stored,
    /// Whether the texels are an array's, and a copy was the latest write to it.
    pub copied_last: bool,
    /// What a known deviation makes of its fetches.
    pub change_unit: ChangeUnit,
}

/// One instruction on one texture.
pub struct Prepared<'a> {
    pub handle: u64,
    pub texture: &'a Snapshot,
    pub instruction: Instruction,
    pub unit: Unit<'a>,
}
