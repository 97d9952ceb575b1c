//! The work on a case that needs no driver, so that other threads can do it ahead.

use super::staging::ALIGNMENT;
use crate::{
    case::{Binding, Case, Compile, Step, Texture},
    driver::DeviceInfo,
    kernel::{Program, record},
    model::deviation,
};
use std::sync::Arc;

/// The byte before the texels and in row padding. Four make a large float.
pub const JUNK: u8 = 0x5b;

pub struct Prepared {
    pub case: Case,
    /// Why this device cannot run it.
    pub(super) lacks: Option<String>,
    /// Each texture's first contents, as they lie on the device.
    pub(super) images: Vec<Arc<[u8]>>,
    /// The bytes of each write step, by step.
    pub(super) writes: Vec<Option<Arc<[u8]>>>,
    pub(super) points: Vec<Vec<u32>>,
    /// Empty if the case may not be launched.
    pub(super) passes: Vec<Pass>,
    pub(super) output_words: usize,
    /// Over all passes.
    pub(super) launches: usize,
    /// The staging that records and handles take once the launches are made.
    pub(super) record_bytes: usize,
    /// Fetches and bytes, to tell a long launch from a hang.
    pub(super) workload: usize,
}

/// The steps of a case, through one binding.
pub(super) struct Pass {
    pub binding: Binding,
    pub program: Program,
    pub record: Vec<u32>,
}

impl Prepared {
    pub fn new(case: Case, device: &DeviceInfo) -> Self {
        Self::after(&[], case, device)
    }

    /// Shares texels with the last of the `earlier` cases to be launched, where they are equal. A
    /// copy for each sibling would take hundreds of megabytes for a large texture.
    pub fn after(earlier: &[Self], case: Case, device: &DeviceInfo) -> Self {
        let launchable = is_launchable(&case, device);
        let mut prepared = Self {
            case,
            lacks: launchable.clone().err(),
            images: Vec::new(),
            writes: Vec::new(),
            points: Vec::new(),
            passes: Vec::new(),
            output_words: 0,
            launches: 0,
            record_bytes: 0,
            workload: 0,
        };
        if launchable == Ok(true) {
            prepared.fill(device, earlier.iter().rfind(|other| other.launches > 0));
        }
        prepared
    }

    fn fill(&mut self, device: &DeviceInfo, lender: Option<&Self>) {
        let case = &self.case;
        let image = |texture| {
            let lent = lender.and_then(|lender| lender.image_of(texture));
            lent.unwrap_or_else(|| device_image(texture))
        };
        self.images = case.textures.iter().map(image).collect();
        let written = |step: &Step| match step {
            Step::Write {
                texture,
                region,
                texels,
                ..
            } => Some(texels.bytes(&case.textures[*texture].layout, *region)),
            _ => None,
        };
        self.writes = case.steps.iter().map(written).collect();
        self.points = case
            .fetches
            .iter()
            .map(|fetch| record::points(case, fetch))
            .collect();
        let pass = |&binding: &Binding| {
            let program = program_for(case, binding, device);
            Pass {
                binding,
                record: program.record(case),
                program,
            }
        };
        self.passes = case.bindings().iter().map(pass).collect();

        let schedule = case.schedule();
        self.output_words = schedule.slots() * schedule.width();
        self.launches =
            self.passes.len() * case.fetch_steps().count() * case.launch.repeats as usize;
        self.record_bytes = 2 * self.launches * (self.passes[0].program.record_bytes() + ALIGNMENT);
        self.workload = self.launches * schedule.fetches() + self.staging_bytes() / 64;
    }

    fn image_of(&self, wanted: &Texture) -> Option<Arc<[u8]>> {
        let is_equal = |own: &Texture| own.layout == wanted.layout && own.texels == wanted.texels;
        let index = self.case.textures.iter().position(is_equal)?;
        self.images.get(index).cloned()
    }

    pub fn programs(&self) -> impl Iterator<Item = &Program> {
        self.passes.iter().map(|pass| &pass.program)
    }

    /// The most staging that the case can take.
    pub(super) fn staging_bytes(&self) -> usize {
        let uploads = self
            .images
            .iter()
            .chain(self.writes.iter().flatten())
            .map(|bytes| bytes.len());
        let inputs = uploads.chain(self.points.iter().map(|words| 4 * words.len()));
        let outputs = self.launches * (4 * self.output_words + ALIGNMENT);
        inputs.map(|bytes| bytes + ALIGNMENT).sum::<usize>() + outputs + self.record_bytes
    }

    /// Whether it is launched, and leaves its textures as they are.
    pub(super) fn only_reads(&self) -> bool {
        self.launches > 0 && self.writes.iter().all(Option::is_none)
    }

    pub(super) fn has_texture_of(&self, other: &Self, texture: usize) -> bool {
        let layout = |prepared: &Self| {
            prepared
                .case
                .textures
                .get(texture)
                .map(|texture| texture.layout)
        };
        layout(self) == layout(other) && self.images[texture] == other.images[texture]
    }
}

/// The kernels that a case launches, without the cost of making its texels and points.
pub fn programs_of(case: &Case, device: &DeviceInfo) -> Vec<Program> {
    if is_launchable(case, device) != Ok(true) {
        return Vec::new();
    }
    let program = |&binding| program_for(case, binding, device);
    case.bindings().iter().map(program).collect()
}

fn program_for(case: &Case, binding: Binding, device: &DeviceInfo) -> Program {
    let mut program = Program::new(case, binding);
    program.kernel.compile.target =
        target_for(case, device.capability).unwrap_or(program.kernel.compile.target);
    program
}

/// The target to compile for, if the device can run the case's. Only the default gives way.
pub fn target_for(case: &Case, capability: u32) -> Option<u32> {
    let wanted = case.kernel.compile.target;
    if wanted <= capability {
        return Some(wanted);
    }
    let older = Compile::TARGETS
        .into_iter()
        .filter(|&target| target <= capability);
    older.max().filter(|_| wanted == Compile::default().target)
}

/// The error says why this device cannot run a valid case.
fn is_launchable(case: &Case, device: &DeviceInfo) -> Result<bool, String> {
    match case.misuse(&device.limits) {
        Some(misuse) => Ok(misuse.harmless),
        None => lacks(case, device).map_or(Ok(true), Err),
    }
}

fn lacks(case: &Case, device: &DeviceInfo) -> Option<String> {
    if let Some(reason) = deviation::forbids_launch(case, &device.environment) {
        return Some(format!("not launched, since {reason}"));
    }
    if target_for(case, device.capability).is_none() {
        return Some(format!(
            "{} cannot run a kernel for sm_{}",
            device.environment.arch, case.kernel.compile.target
        ));
    }
    let (name, size, limit) = case
        .textures
        .iter()
        .find_map(|texture| device.limits.exceeded(&texture.layout))?;
    Some(format!(
        "the {name} {size} is past this device's limit of {limit}"
    ))
}

fn device_image(Texture { layout, texels, .. }: &Texture) -> Arc<[u8]> {
    let texels = texels.bytes(layout, None);
    if layout.footprint() == texels.len() {
        return texels;
    }
    let mut image = vec![JUNK; layout.footprint()];
    let rows = image[layout.offset as usize..].chunks_mut(layout.row_stride());
    rows.zip(texels.chunks(layout.row_bytes()))
        .for_each(|(row, texels)| row[..texels.len()].copy_from_slice(texels));
    image.into()
}
