//! Ways to break exactly one documented requirement of a plain case.
//!
//! Each way says whether it applies. The input picks where to start looking for one that does.

use super::choices::scaled;
use super::extent;
use crate::case::{
    Binding, Case, Filter, Format, Instruction, Layout, Limits, Op, Resource, ResultType, Sampler,
    Shape, View,
};

/// The ways in the order to try them.
fn starting_at<T>(ways: &[T], choice: u8) -> impl Iterator<Item = &T> {
    let (before, after) = ways.split_at(scaled(choice, ways.len() as u32) as usize);
    after.iter().chain(before)
}

/// Runs `change` if the way applies.
fn when(applies: bool, change: impl FnOnce()) -> bool {
    applies.then(change).is_some()
}

/// Breaks a requirement on memory.
pub fn break_layout(layout: &mut Layout, choice: u8) {
    let ways: [fn(&mut Layout, u8) -> bool; 9] = [
        |it, _| when(it.resource == Resource::Pitch2d, || it.pitch += 4),
        |it, _| when(!it.resource.is_array(), || it.offset |= 1),
        |it, _| {
            let applies = !it.resource.is_array() && it.format.channel_bytes() == Some(1);
            when(applies, || it.format = Format::Unorm8)
        },
        |it, _| when(it.shape.is_cube(), || it.extent[1] += 1),
        |it, _| when(it.format.is_compressed(), || it.surface = true),
        |it, _| {
            when(it.resource.is_array() && it.shape.axes() == 1, || {
                (it.format, it.channels, it.surface) = (Format::Bc1, 4, false);
            })
        },
        |it, _| {
            when(it.resource.is_array() && it.shape != Shape::D2, || {
                it.gather = true
            })
        },
        |it, choice| {
            // Linear memory and a cube's face would take hundreds of megabytes.
            let is_small = it.resource != Resource::Linear && it.shape != Shape::Cube;
            when(is_small && choice % 4 == 0, || {
                it.channels = it.format.fixed_channels().unwrap_or(1);
                it.levels = 1;
                extent::stretch(it, choice.reverse_bits() << 2, 1, |limit| limit + 1);
                fit_pitch(it);
            })
        },
        |it, _| {
            it.channels = if it.channels == 3 { 4 } else { 3 };
            fit_pitch(it);
            it.offset -= it.offset % Limits::DOCUMENTED.base_alignment;
            true
        },
    ];
    starting_at(&ways, choice).any(|way| way(layout, choice));
}

fn fit_pitch(layout: &mut Layout) {
    if layout.resource == Resource::Pitch2d {
        let row = layout.row_bytes() as u32;
        layout.pitch = row.next_multiple_of(Limits::DOCUMENTED.pitch_alignment);
    }
}

/// Leaves a case with broken memory at that one texture and that one broken rule.
pub fn bind_broken_storage(case: &mut Case) {
    case.textures.truncate(1);
    // To a reference, an odd offset into one-byte texels would be no misuse.
    if case.textures[0].layout.offset % 2 == 1 {
        case.binding = Binding::Object;
    }
}

/// The parts of a plain case that a way may change. The layout and texels stay.
struct Parts<'a> {
    layout: Layout,
    /// As the view has it.
    format: Format,
    view: &'a mut Option<View>,
    sampler: &'a mut Sampler,
    instruction: &'a mut Instruction,
    binding: &'a mut Binding,
}

impl Parts<'_> {
    fn change_op(&mut self, op: Op) {
        let result = self.format.result(self.sampler.read_as_integer);
        *self.instruction = Instruction::new(op, result);
    }

    /// Views need objects, and objects need aligned memory.
    fn can_view(&self) -> bool {
        let alignment = Limits::DOCUMENTED.base_alignment;
        self.layout.offset.is_multiple_of(alignment)
    }

    fn is_uncompressed_array(&self) -> bool {
        self.layout.resource.is_array() && !self.layout.format.is_compressed()
    }

    fn change_view(&mut self) -> &mut View {
        *self.binding = Binding::Object;
        self.view.get_or_insert_default()
    }
}

const WAYS: [fn(&mut Parts) -> bool; 14] = [
    |it| {
        let applies = it.layout.resource == Resource::Mipmapped;
        when(applies, || it.sampler.normalized = false)
    },
    |it| when(!it.format.is_plain(), || it.sampler.read_as_integer = true),
    |it| {
        when(it.layout.resource == Resource::Linear, || {
            it.sampler.filter = Filter::Point;
            it.change_op(Op::Tex);
        })
    },
    |it| {
        let (resource, shape) = (it.layout.resource, it.layout.shape);
        let applies = resource.is_array() && (shape == Shape::D1 || shape.is_cube());
        when(applies, || it.change_op(Op::Index))
    },
    |it| {
        let applies = it.format.is_promotable() && it.layout.resource == Resource::Array;
        when(applies, || {
            (it.sampler.read_as_integer, it.sampler.filter) = (true, Filter::Linear);
            it.change_op(Op::Tex);
        })
    },
    |it| {
        let applies = it.instruction.op == Op::Gather && it.instruction.result == ResultType::F32;
        when(applies, || it.instruction.result = ResultType::F16)
    },
    |it| {
        let other = match it.instruction.result {
            ResultType::F32 | ResultType::F16 => ResultType::U32,
            ResultType::U32 | ResultType::S32 => ResultType::F32,
        };
        when(it.instruction.op.samples(), || {
            it.instruction.result = other
        })
    },
    |it| {
        let layout = it.layout;
        let gathers = layout.shape.axes() == 2 && (layout.gather || layout.shape != Shape::D2);
        when(layout.resource.is_array() && !gathers, || {
            it.change_op(Op::Gather)
        })
    },
    |it| {
        when(it.instruction.op.samples(), || {
            let takes_none = it.layout.shape.is_cube() || it.layout.resource == Resource::Linear;
            it.instruction.offset = Some([if takes_none { 1 } else { 8 }, 0, 0]);
        })
    },
    |it| {
        let applies = it.view.is_some() || it.sampler.seamless;
        when(applies, || *it.binding = Binding::Reference)
    },
    |it| {
        let applies = it.can_view() && !it.is_uncompressed_array();
        when(applies, || _ = it.change_view())
    },
    |it| {
        let (layout, format) = (it.layout, it.format);
        let applies = layout.resource.is_array() && format.is_plain() && format == layout.format;
        let resized = Some((format, if layout.channels == 1 { 2 } else { 1 }));
        when(applies, || it.change_view().format = resized)
    },
    |it| {
        let applies = it.is_uncompressed_array();
        when(applies, || it.change_view().levels = [1, 0])
    },
    |it| {
        when(!it.layout.shape.is_cube() && it.can_view(), || {
            it.sampler.seamless = true;
            *it.binding = Binding::Object;
        })
    },
];

/// Breaks a requirement on the sampler, view, instruction or binding.
pub fn break_a_rule(case: &mut Case, choice: u8) {
    case.textures.truncate(1);
    let texture = &mut case.textures[0];
    let mut parts = Parts {
        layout: texture.layout,
        format: texture.layout.viewed_format(texture.view).0,
        view: &mut texture.view,
        sampler: &mut texture.sampler,
        instruction: &mut case.fetches[0].instruction,
        binding: &mut case.binding,
    };
    starting_at(&WAYS, choice).any(|way| way(&mut parts));
}
