//! What a wrong surface access did, set against what the documents ask of it.

use crate::{
    case::{Case, DUMP_WIDTH, Landing, Layout, State, Step, Surface, SurfaceAccess, SurfaceOp},
    device::judge::WrongWord,
};

/// Sentences of evidence, if the word is a surface step's.
pub fn notes(case: &Case, wrong: &WrongWord) -> Vec<String> {
    let Step::Surface { texture, surface } = &case.steps[wrong.step] else {
        return Vec::new();
    };
    let layout = &case.textures[*texture].layout;
    let (place, duty) = (
        |access| Surface::spell_place(layout, access),
        |access| duty(layout, surface, access),
    );
    match surface.instruction.op {
        SurfaceOp::Query => Vec::new(),
        SurfaceOp::Load => {
            let access = &surface.accesses[wrong.word / DUMP_WIDTH];
            let (state, bytes) = (
                State::before(case, wrong.step),
                surface.access_bytes(layout),
            );
            let level = &state.texels[*texture][layout.level_start(surface.level)..];
            let level = &level[..layout.region_bytes(&layout.level(surface.level))];
            let (within, got) = (
                4 * (wrong.word % DUMP_WIDTH),
                &wrong.got.to_le_bytes()[..bytes.min(4)],
            );
            let holds = |start: &usize| {
                level
                    .get(start + within..)
                    .is_some_and(|it| it.starts_with(got))
            };
            let mut sources = (0..level.len()).step_by(bytes).filter(holds);
            // Zeros and repeated values could have come from anywhere.
            let source = sources
                .next()
                .filter(|_| sources.next().is_none() && got.iter().any(|&byte| byte != 0));
            let source = source.map(|start| {
                format!(
                    "what it returned lies only at {}",
                    surface.spell_byte(layout, start)
                )
            });
            [format!("the load at {} {}", place(access), duty(access))]
                .into_iter()
                .chain(source)
                .collect()
        }
        SurfaceOp::Store
        | SurfaceOp::FormattedStore
        | SurfaceOp::Reduce
        | SurfaceOp::ReduceSample => {
            let (bytes, word) = (surface.access_bytes(layout), 4 * wrong.word);
            let reaches = |access: &&SurfaceAccess| {
                let start = surface.landing(layout, access).start();
                start.is_some_and(|start| start < word + 4 && word < start + bytes)
            };
            let meant = surface.accesses.iter().find(reaches);
            let stray = meant
                .is_none()
                .then(|| "no access should have changed that word".into());
            let telling = meant.or(surface
                .accesses
                .first()
                .filter(|_| surface.accesses.len() == 1));
            let told =
                telling.map(|access| format!("the write at {} {}", place(access), duty(access)));
            stray.into_iter().chain(told).collect()
        }
    }
}

fn duty(layout: &Layout, surface: &Surface, access: &SurfaceAccess) -> String {
    let byte = |start| surface.spell_byte(layout, start);
    match surface.landing(layout, access) {
        Landing::Inside(start) => format!("is in bounds, and starts at {}", byte(start)),
        Landing::Clamped(start) => format!(
            "is out of bounds, so .clamp must move it to {}",
            byte(start)
        ),
        Landing::Straddling { .. } => {
            "runs past the end of its row, which leaves only its own bytes open".into()
        }
        Landing::Dropped if surface.instruction.op.writes() => {
            "is out of bounds, so .zero must drop it".into()
        }
        Landing::Dropped => "is out of bounds, so .zero must give zeros".into(),
    }
}
