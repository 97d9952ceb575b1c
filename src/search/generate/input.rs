//! Bytes to a case.
//!
//! The input is cut into sections at fixed positions, and each decision reads a fixed byte of its
//! section, so a small change of bytes is a small change of case. Zeros make the simplest choice.
//! Bulk texels and points grow from seeds.

use super::choices::Choices;
use super::extent::{Scale, Sizing};
use super::instruction::TextureNeeds;
use super::kernel::{MAX_FETCHES, MAX_TEXTURES, placeholder_points};
use super::placement::Wish;
use super::swarm::Swarm;
use super::{
    copy, instruction, kernel, large, launch, mapping, misuse, parts, placement, points, sampler,
    steps, storage, surface, swarm,
};
use crate::{
    case::{Binding, Case, Fetch, Launch, Limits, MOST_DENSE_BYTES, Resource, Step, Texture},
    device::child::journal,
    random::Random,
};
use std::ops::Range;

const STORAGE_LENGTH: usize = 40;
const TEXTURE_LENGTH: usize = STORAGE_LENGTH + sampler::LENGTH;

const fn after(previous: Range<usize>, length: usize) -> Range<usize> {
    previous.end..previous.end + length
}

pub(super) const OUTLINE: Range<usize> = 0..8;
pub(super) const INSTRUCTION: Range<usize> = after(OUTLINE, 8);
const FIRST_TEXTURE: Range<usize> = after(INSTRUCTION, TEXTURE_LENGTH);
const FIRST_POINTS: Range<usize> = after(FIRST_TEXTURE, points::LENGTH);
pub(super) const LAUNCH: Range<usize> = after(FIRST_POINTS, 8);
/// The bytes that alone decide the PTX of a shaped kernel, but for a residency predicate. Plain cases ignore them.
pub const KERNEL_BYTES: Range<usize> = after(LAUNCH, kernel::LENGTH);
pub(super) const STEPS: Range<usize> = after(KERNEL_BYTES, steps::LENGTH);
const MORE_TEXTURES: Range<usize> = after(STEPS, (MAX_TEXTURES - 1) * TEXTURE_LENGTH);
const MORE_POINTS: Range<usize> = after(MORE_TEXTURES, (MAX_FETCHES - 1) * points::LENGTH);
/// The bytes that switch features off. The cases of a batch share them.
pub const SWARM_BYTES: Range<usize> = after(MORE_POINTS, swarm::LENGTH);
pub(super) const SURFACES: Range<usize> = after(SWARM_BYTES, surface::LENGTH);
pub(super) const COPIES: Range<usize> = after(SURFACES, copy::LENGTH);
/// The first texture's allocator if it is one of the rare ones, and a seed for the steps that go with that.
const PLACEMENT: Range<usize> = after(COPIES, placement::LENGTH);
const PARTS: Range<usize> = after(PLACEMENT, 6);

/// Plain cases of one texture that agree in these bytes and the swarm's mostly have the same layout and texels.
pub(super) const STORAGE_BYTES: Range<usize> =
    FIRST_TEXTURE.start..FIRST_TEXTURE.start + STORAGE_LENGTH;
/// Longer inputs are cut, and shorter ones padded with zeros.
pub const INPUT_BYTES: usize = PARTS.end;
const _: () = assert!(INPUT_BYTES == size_of::<journal::Input>());

/// The case that `bytes` stand for. It always passes [`Case::validate`].
pub fn case(bytes: &[u8], scale: Scale) -> Case {
    sketch(bytes, scale).finish()
}

/// A case that has only one point for each fetch so far. Its points are most of a case's cost, so
/// steering compares sketches.
pub struct Sketch {
    pub case: Case,
    input: Input,
    launch: launch::LaunchChoices,
    fetches: u32,
}

impl Sketch {
    pub(super) fn new(
        mut case: Case,
        input: Input,
        launch: launch::LaunchChoices,
        fetches: u32,
    ) -> Self {
        launch.apply(&mut case, fetches);
        Self {
            case,
            input,
            launch,
            fetches,
        }
    }

    pub fn finish(self) -> Case {
        let mut case = self.case;
        let count = self.launch.point_count(&case, self.fetches);
        for index in 0..case.fetches.len() {
            points::fill(&mut case, index, count, self.input.points(index));
        }
        self.launch.apply(&mut case, self.fetches);
        case
    }
}

pub fn sketch(bytes: &[u8], scale: Scale) -> Sketch {
    let input = Input::new(bytes, scale);
    let outline = Outline::choose(input.section(OUTLINE), scale);
    let mut launch = launch::LaunchChoices::choose(input.section(LAUNCH));
    let mut case = if outline.shaped {
        let program = kernel::choose(Choices::new(&input.bytes[KERNEL_BYTES]));
        launch.shape(program.large_block);
        input.shaped(program)
    } else {
        input.plain(&outline)
    };
    bind(&mut case, outline.binding);
    let sound_storage = outline.shaped || !storage::breaks_a_rule(input.texture(0).0);
    match outline.misuse {
        _ if !sound_storage => misuse::bind_broken_storage(&mut case),
        Some(choice) if !outline.shaped => misuse::break_a_rule(&mut case, choice),
        _ => {
            let mut choices = input.section(PARTS);
            let has_packed_video = choices.chance(1) & choices.chance(32);
            let seed = choices.word();
            let random = &mut Random::new(seed.into());
            mapping::map_first(&mut case, random);
            if outline.stepped {
                steps::add(&mut case, input.section(STEPS));
            }
            copy::add(&mut case, input.section(COPIES));
            if seed > 0 {
                copy::lengthen_batch(&mut case, random);
                mapping::remap(&mut case, random);
                parts::check_allocation(&mut case, random);
            }
            surface::add(&mut case, input.section(SURFACES));
            has_packed_video.then(|| parts::add_packed_video(&mut case, random));
        }
    }
    leave_out_costly_steps(&mut case);
    Sketch::new(case, input, launch, outline.fetches)
}

/// Whether an input's case has a shaped kernel, without the cost of making it.
pub fn is_shaped(input: &[u8; INPUT_BYTES]) -> bool {
    Outline::choose(Choices::new(&input[OUTLINE]), Scale::Small).shaped
}

/// Gives an input the textures, instruction and launch shape of another, so that their cases can
/// share uploads and a launch. Samplers, points, binding and steps stay its own.
pub fn make_sibling(input: &mut [u8; INPUT_BYTES], other: &[u8; INPUT_BYTES]) {
    let plain_or_shaped = OUTLINE.start..OUTLINE.start + 1;
    let more_storage = MORE_TEXTURES
        .step_by(TEXTURE_LENGTH)
        .map(|start| start..start + STORAGE_LENGTH);
    for range in [
        plain_or_shaped,
        INSTRUCTION,
        STORAGE_BYTES,
        LAUNCH,
        SWARM_BYTES,
    ]
    .into_iter()
    .chain(more_storage)
    {
        input[range.clone()].copy_from_slice(&other[range]);
    }
}

/// The decisions that span the other sections.
pub(super) struct Outline {
    pub shaped: bool,
    pub stepped: bool,
    /// Whether a plain case with steps has a second texture to rebind to.
    spare_texture: bool,
    pub binding: Binding,
    pub misuse: Option<u8>,
    /// About how many fetches the case runs through one binding.
    pub fetches: u32,
}

impl Outline {
    pub fn choose(mut choices: Choices, scale: Scale) -> Self {
        let shaped = choices.chance(30);
        let stepped = choices.chance(16);
        let spare_texture = choices.chance(128) && stepped;
        let binding = choices.weighted(&[
            (Binding::Object, 188),
            (Binding::Both, 62),
            (Binding::Reference, 6),
        ]);
        let (misused, choice) = (choices.chance(6), choices.byte());
        let most = choices.weighted(match scale {
            Scale::Small => &[(4, 48), (16, 112), (48, 88), (128, 8)],
            Scale::Campaign => &[(8, 12), (128, 44), (512, 120), (1024, 80)],
        });
        Self {
            shaped,
            stepped,
            spare_texture,
            binding,
            misuse: misused.then_some(choice),
            fetches: 1 + choices.below(most),
        }
    }
}

pub(super) struct Input {
    pub bytes: [u8; INPUT_BYTES],
    scale: Scale,
}

impl Input {
    pub fn new(given: &[u8], scale: Scale) -> Self {
        let mut bytes = [0; INPUT_BYTES];
        let length = given.len().min(INPUT_BYTES);
        bytes[..length].copy_from_slice(&given[..length]);
        Self { bytes, scale }
    }

    pub fn section(&self, range: Range<usize>) -> Choices<'_> {
        Choices::new(&self.bytes[range]).in_swarm(Swarm::new(&self.bytes[SWARM_BYTES]))
    }

    /// The sections of a kind: the first stands early, where short inputs reach it.
    fn nth(&self, first: Range<usize>, more: Range<usize>, index: usize) -> Choices<'_> {
        let Some(later) = index.checked_sub(1) else {
            return self.section(first);
        };
        let start = more.start + later * first.len();
        self.section(start..start + first.len())
    }

    /// A texture's sections for storage and sampler.
    pub fn texture(&self, index: usize) -> (Choices<'_>, Choices<'_>) {
        let mut choices = self.nth(FIRST_TEXTURE, MORE_TEXTURES, index);
        (choices.section(STORAGE_LENGTH), choices)
    }

    fn points(&self, index: usize) -> Choices<'_> {
        self.nth(FIRST_POINTS, MORE_POINTS, index)
    }

    fn wish(&self, texture: usize) -> Wish {
        match texture {
            0 => Wish::choose(self.section(PLACEMENT)),
            _ => Wish::default(),
        }
    }

    fn build_texture(
        &self,
        index: usize,
        needs: Option<&TextureNeeds>,
        roomy: bool,
        wish: Wish,
    ) -> Texture {
        let (storage, sampler) = self.texture(index);
        let scale = self.scale;
        // All the textures of a case must fit its limit.
        let most_bytes = large::MOST_BYTES / if index == 0 { 1 } else { 8 };
        let mut texture = storage::choose(
            storage,
            needs,
            Sizing {
                scale,
                roomy,
                most_bytes,
            },
            wish,
        );
        let result = needs.and_then(TextureNeeds::result);
        texture.sampler = sampler::choose(sampler, &texture.layout, texture.view, result);
        texture
    }

    /// The texture comes first, and the instruction suits it.
    fn plain(&self, outline: &Outline) -> Case {
        let wish = outline.misuse.map_or(self.wish(0), |_| Wish::default());
        let texture = self.build_texture(0, None, false, wish);
        let layout = texture.layout;
        let (format, _) = layout.viewed_format(texture.view);
        let result = format.result(texture.sampler.read_as_integer);
        let instruction = instruction::choose(&mut self.section(INSTRUCTION), &layout, result);
        let mut case = Case::plain(texture, Fetch::new(instruction, placeholder_points()));
        if outline.spare_texture {
            let needs = TextureNeeds::new(&layout, instruction);
            let spare = self.build_texture(1, Some(&needs), false, self.wish(1));
            case.textures.push(spare);
        }
        case
    }

    /// The kernel comes first, and the textures suit it.
    fn shaped(&self, program: kernel::Program) -> Case {
        let needs = program.needs.iter().enumerate();
        let textures = needs
            .map(|(index, needs)| self.build_texture(index, Some(needs), true, self.wish(index)));
        Case {
            title: None,
            binding: Binding::Object,
            textures: textures.collect(),
            fetches: program.fetches,
            kernel: program.kernel,
            launch: Launch::default(),
            steps: vec![Step::Fetch],
            earlier: Vec::new(),
            batched: false,
            options: Default::default(),
        }
    }
}

/// Rewriting or reading back much of a large texture would cost as much as thousands of cases.
fn leave_out_costly_steps(case: &mut Case) {
    let bytes = |(texture, region): (usize, _)| case.textures[texture].layout.written_bytes(region);
    case.steps.retain(|step| {
        let moved = (step.dumped_bytes(&case.textures)).or_else(|| step.written().map(bytes));
        moved.is_none_or(|bytes| bytes <= MOST_DENSE_BYTES)
    });
}

/// Takes the wanted binding where the textures allow it. Only references bind unaligned memory.
pub(super) fn bind(case: &mut Case, wanted: Binding) {
    let alignment = Limits::DOCUMENTED.base_alignment;
    let unaligned = |texture: &Texture| !texture.layout.offset.is_multiple_of(alignment);
    case.binding = if case.needs_objects().is_some() {
        for texture in &mut case.textures {
            if texture.layout.resource == Resource::Linear {
                texture.layout.offset = texture.layout.offset.next_multiple_of(alignment);
            }
        }
        Binding::Object
    } else if case.textures.iter().any(unaligned) {
        Binding::Reference
    } else {
        wanted
    };
}
