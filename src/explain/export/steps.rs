//! A report's steps to reproduce: what the exported program does, in words.

use super::{checks::Checks, confirm::Confirmation};
use crate::{
    case::{
        Binding, Branch, Case, Factor, Handles, Helper, Load, Sampler, Setting, Step, Texture,
        spell_setting,
    },
    explain::diagnose::{
        Block, Subject,
        spell::{self, count, sentence, series},
    },
    text::only_if,
};

const STEPS_SHOWN: usize = 16;

pub fn steps(
    subject: &Subject,
    confirmation: &Confirmation,
    runtime: Option<&Confirmation>,
) -> Vec<Block> {
    let case = &subject.case;
    let checks = Checks::new(subject);
    let earlier = checks.earlier_cases().count();
    let earlier = (earlier > 0).then(|| {
        format!(
            "Run {} in the same context.",
            count(earlier, "earlier case")
        )
    });
    let textures = case
        .textures
        .iter()
        .enumerate()
        .map(|(index, it)| format!("Create texture {index}: {}.", texture(it)));
    let through = series(checks.bindings().iter().map(|binding| match binding {
        Binding::Reference => "texture references",
        _ => "texture objects",
    }));
    let load = format!(
        "Load a kernel (kernel.ptx) that works through {through}: {}.",
        kernel(case)
    );
    let shown = case
        .steps
        .iter()
        .take(STEPS_SHOWN)
        .map(|step| match *step == Step::Fetch {
            true => launch(case),
            false => sentence(&step.to_string()),
        });
    let rest = case
        .steps
        .len()
        .checked_sub(STEPS_SHOWN + 1)
        .map(|rest| format!("Make {} as in repro.c.", count(rest + 1, "further step")));
    let mut blocks = Vec::from_iter(checks.warning().map(|text| Block::Text(text.into())));
    blocks.extend([
        Block::Code("cc repro.c -lcuda && ./a.out".into()),
        Block::Text("repro.c needs only cuda.h and the driver. It exits 1 while the bug is there, 0 without it, and 2 if it cannot set up. It does this:".into()),
        Block::Steps(earlier.into_iter().chain(textures).chain([load]).chain(shown).chain(rest).collect()),
        Block::Text(confirmation.said_of("repro.c")),
    ]);
    blocks.extend(confirmation.output().map(Block::Code));
    if let Some(runtime) = runtime {
        let outcome = runtime.said_of("repro.cu");
        blocks.extend([
            Block::Text(format!(
                "repro.cu is a shorter program for the runtime API. {outcome}"
            )),
            Block::Code("nvcc -arch=native repro.cu -o repro && ./repro".into()),
        ]);
        blocks.extend(runtime.output().map(Block::Code));
    }
    blocks
}

fn texture(texture: &Texture) -> String {
    let changed = texture.sampler.unlike(Sampler::default());
    let spell = |setting: Setting| {
        format!(
            "{} = {}",
            setting.key(),
            spell_setting(setting).replace('"', "")
        )
    };
    let settings = series(changed.map(spell));
    let view = texture.view.map_or(String::new(), |view| {
        let ([first_level, last_level], [first_layer, last_layer]) = (view.levels, view.layers);
        let format = view.format.map_or(String::new(), |(format, channels)| format!(" as {format}×{channels}"));
        format!("; a view{format} of levels {first_level} to {last_level} and layers {first_layer} to {last_layer}")
    });
    let settings = if settings.is_empty() {
        "clamp mode and the point filter".into()
    } else {
        settings
    };
    let filled = only_if(texture.is_sparse(), ", zero but for its ends");
    format!(
        "{}{filled}{view}; {settings}",
        spell::layout(&texture.layout)
    )
}

fn kernel(case: &Case) -> String {
    let kernel = case.kernel;
    let fetches = case.fetches.iter().map(|fetch| {
        let lanes = only_if(
            fetch.textures.len() > 1,
            format!(
                ", lanes taking turns between textures {}",
                series(&fetch.textures)
            ),
        );
        let words = fetch.mask().words();
        let used = match fetch.form.dropped.contains(&true) {
            true => format!(", using only word {}", series(words)),
            false => only_if(
                fetch.used < 4,
                format!(", using {}", count(fetch.used, "word")),
            ),
        };
        let immediates = series(fetch.immediates(case.shape_of(fetch)));
        let immediates = only_if(
            !immediates.is_empty(),
            format!(", with an immediate {immediates}"),
        );
        let guard = (fetch.form.guard).map_or(String::new(), |nth| {
            format!(", guarded to skip one point in {nth}")
        });
        format!(
            "{} at {}{used}{immediates}{guard}{lanes}",
            spell::instruction(&fetch.instruction, case.shape_of(fetch)),
            count(fetch.point_count(), "point")
        )
    });
    let math = kernel.arithmetic.map(|math| {
        let factor = match math.factor {
            Factor::None => "",
            Factor::Fixed => ", times a constant",
            Factor::Counter => ", times a constant that the loop counter indexes",
        };
        let sum = only_if(math.accumulate, ", added to a global");
        format!("each value taken as {}{factor}{sum}", math.precision)
    });
    let shape = [
        (kernel.taps > 1).then(|| format!("{} reads in a row", kernel.taps)),
        (kernel.trips > 1).then(|| {
            format!(
                "a {}loop of {} trips",
                if kernel.rolled { "rolled " } else { "" },
                kernel.trips
            )
        }),
        (kernel.branch != Branch::None)
            .then(|| format!("a {} branch between the fetches", kernel.branch)),
        (kernel.helper != Helper::None).then(|| format!("a helper function, {}", kernel.helper)),
        (kernel.handles != Handles::Table).then(|| format!("handles in {} memory", kernel.handles)),
        math,
        Some(format!(
            "sm_{} at optimization level {}",
            kernel.compile.target, kernel.compile.optimization
        )),
        kernel
            .compile
            .registers
            .map(|cap| format!("at most {cap} registers")),
        (kernel.compile.load != Load::Ptx)
            .then(|| format!("linked, and loaded as a {}", kernel.compile.load)),
    ];
    fetches
        .chain(shape.into_iter().flatten())
        .collect::<Vec<_>>()
        .join("; ")
}

fn launch(case: &Case) -> String {
    let (schedule, [width, height]) = (case.schedule(), case.launch.block);
    let repeats = only_if(
        case.launch.repeats > 1,
        format!(", {} times", case.launch.repeats),
    );
    format!(
        "Launch it with {} in blocks of {width} x {height}{repeats}.",
        count(schedule.threads, "thread")
    )
}
