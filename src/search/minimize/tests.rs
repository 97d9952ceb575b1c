//! The predicates here are made-up bugs that need no model.

use super::*;
use crate::case::*;
use crate::model::hopper::{Tap, Unit};
use crate::random::Random;
use crate::search::generate::{self, INPUT_BYTES, Scale};

fn generated() -> impl Iterator<Item = Case> {
    (0..).map(|seed| {
        let mut bytes = [0; INPUT_BYTES];
        Random::new(seed).fill(&mut bytes);
        generate::case(&bytes, [Scale::Small, Scale::Campaign][seed as usize % 2])
    })
}

fn is_valid(case: &Case) -> bool {
    search::is_allowed(case, None)
}

/// The minimized case, and how many trials failed.
fn shrink(case: Case, bug: &dyn Fn(&Case) -> bool) -> (Case, usize) {
    let mut failures = 0;
    let minimized = minimize(case, &mut |candidate| {
        assert!(is_valid(candidate), "{candidate:?}");
        let fails = bug(candidate);
        failures += usize::from(fails);
        if fails { Trial::Fails } else { Trial::Passes }
    });
    assert!(bug(&minimized));
    (minimized, failures)
}

/// Minimizes many cases that have the bug, and checks that all end at the same features.
fn normalized(features: &str, bug: &dyn Fn(&Case) -> bool) -> Vec<Case> {
    let starts = generated()
        .take(200_000)
        .filter(|case| is_valid(case) && bug(case));
    let (cases, failures): (Vec<_>, Vec<_>) = starts.take(40).map(|case| shrink(case, bug)).unzip();
    assert_eq!(cases.len(), 40);
    for case in &cases {
        assert_eq!(features::of(case).to_string(), features, "{case:?}");
    }
    let mean_failures = failures.iter().sum::<usize>() / failures.len();

    assert!(mean_failures <= 20, "{failures:?}");
    cases
}

/// Whether `bug` holds for some point of some launch.
fn any_point(case: &Case, bug: impl Fn(&Source, &Instruction, &Point) -> bool) -> bool {
    case.fetch_steps().any(|step| {
        let state = State::before(case, step);
        case.fetches.iter().any(|fetch| {
            let source = state.source(fetch.textures[0]);
            let mut points = fetch.all_points();
            points.any(|point| bug(&source, &fetch.instruction, &point))
        })
    })
}

fn texel_count(case: &Case) -> usize {
    let layout = case.textures[0].layout;
    layout.bytes() / layout.element_bytes()
}

#[test]
fn a_bug_in_everything_ends_at_the_simplest_case() {
    for case in normalized("", &|_| true) {
        assert_eq!((texel_count(&case), case.schedule().fetches()), (1, 1));
    }
}

#[test]
fn a_border_bug_on_any_axis_ends_at_one_fetch_on_x() {
    let bug = |case: &Case| {
        any_point(case, |source, instruction, point| {
            let (shape, modes) = (source.layout.shape, source.sampler.address);
            let outside =
                |axis: usize| modes[axis] == Address::Border && point.floats()[axis] < 0.0;
            !instruction.op.takes_integers() && !shape.is_cube() && (0..shape.axes()).any(outside)
        })
    };
    for case in normalized("address-x=border", &bug) {
        assert_eq!(texel_count(&case), 1);
        let outside = Point::at_floats([-0.5, 0.0, 0.0]);
        assert_eq!(case.fetches[0].points, Points::List(vec![outside]));
    }
}

#[test]
fn a_kernel_bug_keeps_just_its_ingredients() {
    let arithmetic = Some(Arithmetic {
        precision: Precision::Double,
        factor: Factor::Counter,
        accumulate: true,
    });
    let bug = |case: &Case| case.kernel.trips > 1 && case.kernel.arithmetic == arithmetic;
    let cases = normalized("loop, arithmetic=f64, accumulate, factor=counter", &bug);
    assert!(cases.iter().all(|case| case.kernel.trips == 2));
    let nearest = simplifications(&cases[0]);
    assert!(nearest.iter().all(|simpler| !bug(&simpler.case)));
    for name in [
        "trips = 1",
        "factor = fixed",
        "accumulate = false",
        "precision = f32",
    ] {
        assert!(nearest.iter().any(|simpler| simpler.name == name), "{name}");
    }
}

#[test]
fn a_bug_in_creating_a_texture_ends_at_that_texture_even_if_nothing_reads_it() {
    let is_struck = |it: &Texture| (it.layout.shape, it.layout.format) == (Shape::D3, Format::S16);
    let bug = |case: &Case| case.textures.iter().any(is_struck);
    let ends = normalized("shape=3d, format=s16", &bug);
    let others = generated().filter(|case| is_valid(case) && !bug(case));
    for mut case in others.filter(|it| it.textures.len() < 3).take(40) {
        case.textures.push(ends[0].textures[0].clone());
        if is_valid(&case) {
            assert_eq!(features::of(&shrink(case, &bug).0), features::of(&ends[0]));
        }
    }
}

#[test]
fn a_bug_in_integer_reads_ends_at_one_format() {
    let bug = |case: &Case| {
        let mut instructions = case.fetches.iter().map(|it| it.instruction);
        instructions.any(|it| it.result == ResultType::U32 && it.op.samples())
    };
    normalized("format=u8, read-as-integer", &bug);
}

#[test]
fn a_bug_in_later_layers_ends_at_one_shape() {
    let bug = |case: &Case| {
        any_point(case, |source, _, point| {
            (1..source.layout.layers).contains(&point.layer)
        })
    };
    normalized("shape=1d-layered, layers", &bug);
}

#[test]
fn a_bug_in_writes_keeps_the_fetches_around_one() {
    let bug = |case: &Case| {
        let is_write = |step: &Step| matches!(step, Step::Write { .. });
        case.steps.iter().rposition(is_write).is_some_and(|at| {
            case.steps[..at].contains(&Step::Fetch) && case.steps[at..].contains(&Step::Fetch)
        })
    };
    let cases = normalized("step=write-host, refetch", &bug);
    assert!(cases.iter().all(|case| case.steps.len() == 3));
}

fn sweep_over(layout: Layout, pattern: Pattern) -> Case {
    let points = Points::Sweep {
        first: Point::at_floats([0.5, 0.5, 0.0]),
        step: [1f32.to_bits(), 1f32.to_bits(), 0],
        count: layout.extent,
    };
    let texture = Texture::new(layout, pattern.texels(1), Sampler::default());
    Case::plain(texture, Fetch::new(Instruction::default(), points))
}

#[test]
fn a_bug_at_one_position_keeps_a_large_generated_texture() {
    let bug = |case: &Case| {
        let [width, height, _] = case.textures[0].layout.extent;
        let mut points = case.fetches[0].all_points();
        width > 700 && height > 300 && points.any(|it| it.floats() == [700.5, 300.5, 0.0])
    };
    let layout = Layout::array(Shape::D2, Format::F32, 1, [1024, 512, 1]);
    let (case, _) = shrink(sweep_over(layout, Pattern::Small), &bug);
    assert_eq!(case.schedule().fetches(), 1);
    assert!(matches!(case.textures[0].texels, Texels::Generated { .. }));
    assert!(texel_count(&case) < 750 * 320, "{case:?}");
}

#[test]
fn a_bug_at_one_texel_loses_the_sampler_that_reached_it() {
    let bug = |case: &Case| {
        any_point(case, |source, instruction, point| {
            let is_weak = |tap: &Tap| tap.texel == Some([37, 21, 0]) && tap.weight > 0;
            let taps = Unit::new(*source, *instruction).footprint(point);
            taps.iter().any(is_weak)
        })
    };
    let reaching = [
        ("filter = 'linear'", "at = [[37.25, 20.75]]"),
        ("filter = 'point'", "at = [[30.5, 26.5]], offset = [7, -5]"),
        (
            "filter = 'linear', normalized = true, address = ['wrap', 'mirror']",
            "at = [[-2.404, 1.67]]",
        ),
    ];
    for (sampler, fetch) in reaching {
        let text = format!(
            "version = 1
             texture = {{ resource = 'array', format = 'f32', extent = [64, 64], pattern = 'ramp' }}
             sampler = {{ {sampler} }}
             fetch = {{ {fetch} }}"
        );
        let start: Case = text.parse().unwrap();
        assert!(bug(&start), "{text}");
        let end = shrink(start, &bug).0;
        assert_eq!(features::of(&end).to_string(), "shape=2d", "{text}");
    }
}

#[test]
fn a_bug_in_one_value_follows_it_into_a_single_texel() {
    let layout = Layout::array(Shape::D2, Format::F32, 4, [30, 20, 1]);
    let start = sweep_over(layout, Pattern::Ordinary);
    let value = start.textures[0].texels.bytes(&layout, None)
        [layout.element_start(0, [17, 11, 0]) + 8..][..4]
        .to_vec();
    let bug = |case: &Case| {
        any_point(case, |Source { layout, texels, .. }, _, point| {
            let at =
                [0, 1, 2].map(|axis| (point.floats()[axis] as u32).min(layout.extent[axis] - 1));
            let texel = &texels[layout.element_start(0, at)..][..layout.element_bytes()];
            texel.chunks(4).any(|it| it == value)
        })
    };
    let (case, _) = shrink(start, &bug);
    assert_eq!(case.textures[0].texels, Texels::Bytes(value[..].into()));
    assert_eq!(features::of(&case), Features::default());
}

#[test]
fn earlier_cases_shrink_to_the_one_that_matters() {
    let mut cases = generated().filter(is_valid);
    let mut start = cases.next().unwrap();
    (start.earlier, start.batched) = (cases.take(500).collect(), true);
    let is_bc5 = |texture: &Texture| texture.layout.format == Format::Bc5;
    let spoils = |case: &Case| case.textures.iter().any(is_bc5);
    let (case, _) = shrink(start, &|case| case.earlier.iter().any(spoils));
    assert_eq!(features::of(&case).to_string(), "earlier-cases");
    let spell = |case: &Case| features::of(case).to_string();
    let earlier: Vec<_> = case.earlier.iter().map(spell).collect();
    assert_eq!(earlier, ["shape=2d, format=bc5"]);
}

#[test]
fn earlier_cases_that_only_fill_a_batch_go_too() {
    let spoils = |case: &Case| case.textures[0].layout.format == Format::Bc5;
    let cases = || generated().filter(is_valid);
    let fillers = cases().filter(|it| !spoils(it)).take(50);
    let start = Case {
        earlier: cases().find(spoils).into_iter().chain(fillers).collect(),
        batched: true,
        ..cases().next().unwrap()
    };
    let (case, _) = shrink(start, &|case| match case.batched {
        true => case.earlier.len() > 40 && case.earlier.iter().any(spoils),
        false => case.earlier.last().is_some_and(spoils),
    });
    assert_eq!((case.earlier.len(), case.batched), (1, false));
}

#[test]
fn any_answers_leave_the_last_failing_case_and_stop_ends_the_trials() {
    for (seed, start) in (0..300).zip(generated()) {
        let (mut random, mut last, mut stopped) = (Random::new(seed), start.clone(), false);
        let minimized = minimize(start, &mut |candidate| {
            assert!(!stopped && candidate.validate().is_ok());
            stopped = random.one_in(150);
            if stopped {
                Trial::Stop
            } else if random.one_in(2 + seed as u32 % 16) {
                last = candidate.clone();
                // A stray operand, which no file shows, would make the model differ from the kernel.
                assert_eq!(CaseFile::parse(&last.to_toml()).unwrap().case, last);
                Trial::Fails
            } else {
                Trial::Passes
            }
        });
        let points = |case: &Case| Vec::from_iter(case.fetches.iter().flat_map(Fetch::all_points));
        assert_eq!(State::new(&minimized).texels, State::new(&last).texels);
        assert_eq!(points(&minimized), points(&last));
        assert_eq!(minimized.kernel, last.kernel);
    }
}
