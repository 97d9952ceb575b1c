//! Simplifications of the program: earlier cases, steps, fetches, the kernel and its launch.

use super::descriptors::make_simplest;
use super::edit::{Edit, attempt_twice, lowering};
use super::refit::written_ramp;
use super::search::{Search, thin_out};
use super::{Trial, minimize};
use crate::case::{
    Binding, Bound, Branch, Case, Compile, Filter, Kernel, Launch, Setting, State, Step, Texels,
    Texture,
};

/// With more earlier cases than this, a failure needs their number rather than their contents.
const MOST_EARLIER_TO_SHRINK: usize = 4;
const MOST_TAPS: u32 = 32;

pub fn drop_earlier(search: &mut Search) {
    search.change(|case| (case.earlier, case.batched) = (Vec::new(), false));
    search.change(|case| case.batched = false);
    thin_out(search.best.earlier.clone(), |kept| {
        search.change(|case| case.earlier = kept.to_vec())
    });
    search.change(|case| case.batched = false);
    // A launch that ruins the context may be blamed on the case after it.
    if let [only] = search.best.earlier.as_slice() {
        search.attempt(only.clone());
    }
}

pub fn shrink_earlier(search: &mut Search) {
    let count = search.best.earlier.len();
    for index in (0..count).filter(|_| count <= MOST_EARLIER_TO_SHRINK) {
        let shrunk = minimize(
            search.best.earlier[index].clone(),
            &mut |earlier| match search.change(|case| case.earlier[index] = earlier.clone()) {
                true => Trial::Fails,
                false if search.is_stopped() => Trial::Stop,
                false => Trial::Passes,
            },
        );
        search.best.earlier[index] = shrunk;
    }
}

/// Removes steps, fetches and textures, for as long as the failure stays.
pub fn drop_parts(search: &mut Search) {
    let long = |case: &Case| case.steps.len() > 8;
    if long(&search.best) {
        thin_out(search.best.steps.clone(), |kept| {
            search.change(|case| case.steps = kept.to_vec())
        });
    }
    search.to_fixed_point(|search| {
        removals(&search.best).iter().any(|edit| {
            let simpler = edit.applied(&search.best);
            simpler.is_some_and(|case| attempt_twice(search, case))
        });
    });
}

/// The edits that renumber steps, fetches or textures. Each suits only this very case.
pub fn removals(case: &Case) -> Vec<Edit> {
    let mut edits = vec![
        Edit::new("no earlier cases", |case| {
            (case.earlier, case.batched) = (Vec::new(), false)
        }),
        removal("no steps", |case| case.steps = vec![Step::Fetch]),
        removal("no unused textures", |_| {}),
    ];
    let launches: Vec<_> = case.fetch_steps().filter(|&index| index > 0).collect();
    for &index in launches.iter().rev().take(8) {
        edits.push(removal(
            format!("created as at step {index}"),
            move |case| start_at(case, index),
        ));
    }
    for index in (0..case.fetches.len()).filter(|_| case.fetches.len() > 1) {
        edits.push(removal(format!("only fetch {index}"), move |case| {
            case.fetches = vec![case.fetches.swap_remove(index)];
            case.kernel.branch = Branch::None;
        }));
    }
    for (index, fetch) in case.fetches.iter().enumerate() {
        edits.push(removal(format!("without fetch {index}"), move |case| {
            case.fetches.remove(index);
        }));
        let alone = (0..=*fetch.textures.iter().max().unwrap_or(&0)).map(|texture| vec![texture]);
        let lists = alone.filter(|list| fetch.textures.len() > 1 || *list < fetch.textures);
        let pair = fetch.textures.get(..2).map(<[usize]>::to_vec);
        for list in lists.chain(pair) {
            edits.push(removal(
                format!("fetch {index} reads texture {list:?}"),
                move |case| {
                    case.fetches[index].textures.clone_from(&list);
                },
            ));
        }
    }
    for (index, step) in case.steps.iter().enumerate().rev() {
        if step.texture().is_some_and(|texture| texture > 0) {
            edits.push(removal(
                format!("step {index} acts on texture 0"),
                move |case| *textures_of(&mut case.steps[index])[0] = 0,
            ));
        }
        edits.push(removal(
            format!("without step {index} ({})", step.name()),
            move |case| {
                case.steps.remove(index);
            },
        ));
    }
    edits
}

/// An edit that also drops the textures that nothing reads any more.
fn removal(name: impl Into<String>, change: impl Fn(&mut Case) + 'static) -> Edit {
    Edit::new(name, move |case| {
        change(case);
        for texture in (0..case.textures.len()).rev() {
            let read = case
                .fetches
                .iter()
                .any(|fetch| fetch.textures.contains(&texture));
            let in_step = case
                .steps
                .iter_mut()
                .flat_map(textures_of)
                .any(|it| *it == texture);
            if !read && !in_step {
                case.textures.remove(texture);
                let lanes = case
                    .fetches
                    .iter_mut()
                    .flat_map(|fetch| &mut fetch.textures);
                for other in lanes.chain(case.steps.iter_mut().flat_map(textures_of)) {
                    *other -= usize::from(*other > texture);
                }
            }
        }
    })
}

fn textures_of(step: &mut Step) -> Vec<&mut usize> {
    match step {
        Step::Fetch | Step::SwitchStream => Vec::new(),
        Step::Rebind { texture, to } => vec![texture, to],
        Step::Write { texture, .. }
        | Step::Set { texture, .. }
        | Step::Recreate { texture, .. }
        | Step::Hold { texture, .. }
        | Step::Describe { texture } => vec![texture],
    }
}

/// Creates the textures as they are when a step starts, and only fetches.
fn start_at(case: &mut Case, step: usize) {
    let state = State::before(case, step);
    let texture = |bound: &Bound| {
        let written =
            |step: &Step| matches!(step, Step::Write { texture, .. } if *texture == bound.memory);
        let texels = if case.steps[..step].iter().any(written) {
            Texels::Bytes(state.texels[bound.memory].clone())
        } else {
            case.textures[bound.memory].texels.clone()
        };
        Texture {
            layout: bound.layout,
            texels,
            view: bound.view,
            sampler: bound.sampler,
        }
    };
    case.textures = state.bounds.iter().map(texture).collect();
    case.steps = vec![Step::Fetch];
}

/// The edits of the binding, kernel, launch and steps.
pub fn edits(case: &Case) -> Vec<Edit> {
    let mut edits = vec![
        Edit::new("binding = object", |case| case.binding = Binding::Object),
        Edit::new("binding = reference", |case| {
            if case.binding == Binding::Both {
                case.binding = Binding::Reference;
            }
        }),
        Edit::new("batched = false", |case| case.batched = false),
        Edit::new("repeats = 1", |case| case.launch.repeats = 1),
        Edit::new("no grid", |case| case.launch.grid = None),
        Edit::new("the default block", |case| {
            case.launch.block = Launch::default().block
        }),
    ];
    edits.extend(lowering("access", case.launch.access, |case| {
        Some(&mut case.launch.access)
    }));
    edits.extend(kernel_edits(&case.kernel));
    for (index, step) in case.steps.iter().enumerate() {
        edits.extend(step_edits(index, step));
    }
    edits
}

fn kernel_edits(kernel: &Kernel) -> Vec<Edit> {
    let edit =
        |name: &str, change: fn(&mut Kernel)| Edit::new(name, move |case| change(&mut case.kernel));
    let mut edits = vec![
        edit("the default target", |it| {
            it.compile.target = Compile::default().target
        }),
        edit("full optimization", |it| {
            it.compile.optimization = Compile::default().optimization
        }),
        edit("no register cap", |it| it.compile.registers = None),
        edit("rolled = false", |it| it.rolled = false),
        edit("trips = 1", |it| (it.trips, it.rolled) = (1, false)),
        edit("taps = 1", |it| it.taps = 1),
        edit("taps in place of the loop", |it| {
            (it.taps, it.trips, it.rolled) = (MOST_TAPS.min(it.taps * it.trips), 1, false);
        }),
        edit("a longer loop in place of the taps", |it| {
            if it.trips > 1 {
                (it.taps, it.trips) = (1, it.taps * it.trips);
            }
        }),
        edit("no arithmetic", |it| it.arithmetic = None),
        edit("accumulate = false", |it| {
            it.arithmetic
                .iter_mut()
                .for_each(|it| it.accumulate = false)
        }),
    ];
    if let Some(arithmetic) = kernel.arithmetic {
        edits.extend(lowering("precision", arithmetic.precision, |case| {
            Some(&mut case.kernel.arithmetic.as_mut()?.precision)
        }));
        edits.extend(lowering("factor", arithmetic.factor, |case| {
            Some(&mut case.kernel.arithmetic.as_mut()?.factor)
        }));
    }
    edits.extend(lowering("branch", kernel.branch, |case| {
        Some(&mut case.kernel.branch)
    }));
    edits.extend(lowering("helper", kernel.helper, |case| {
        Some(&mut case.kernel.helper)
    }));
    edits.extend(lowering("handles", kernel.handles, |case| {
        Some(&mut case.kernel.handles)
    }));
    edits
}

fn step_edits(index: usize, step: &Step) -> Vec<Edit> {
    match *step {
        Step::Write { via, .. } => {
            let key = format!("step {index}: via");
            let ways = lowering(&key, via, move |case| match &mut case.steps[index] {
                Step::Write { via, .. } => Some(via),
                _ => None,
            });
            let whole = Edit::new(format!("step {index} writes every texel"), move |case| {
                if let Step::Write {
                    region: region @ Some(_),
                    texels,
                    ..
                } = &mut case.steps[index]
                {
                    (*region, *texels) = (None, written_ramp(index));
                }
            });
            ways.chain([whole]).collect()
        }
        // Whichever setting goes stale, the filter stands for it, since it needs no other feature.
        Step::Set { texture, .. } => [false, true]
            .map(|simplest| {
                let linear = Step::Set {
                    texture,
                    setting: Setting::Filter(Filter::Linear),
                };
                Edit::new(format!("step {index} sets the filter"), move |case| {
                    if case.steps[index] != linear {
                        case.steps[index] = linear.clone();
                        case.textures[texture].sampler.filter = Filter::Point;
                        if simplest {
                            make_simplest(case);
                        }
                    }
                })
            })
            .into(),
        _ => Vec::new(),
    }
}
