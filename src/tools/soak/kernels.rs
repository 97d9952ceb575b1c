//! The PTX of the soak kernels: the templates in `kernels/`, with their taps written out.

use super::{
    Walk,
    tally::{self, CAPACITY, MULTIPROCESSOR_SLOTS, RECORD_BYTES},
};
use crate::{
    case::{SCRAMBLE_FACTOR, Shape},
    device::kernel::fill,
    text::only_if,
};

pub const ENTRY: &str = "soak";
pub const REFERENCE: &str = "texture";
/// Threads a block.
pub const BLOCK: u32 = 256;
/// Point fetches a thread makes in one trip.
pub const TAPS: u32 = 16;
/// The size of a table of filtered fetches: a multiple of `FILTER_TAPS` blocks.
pub const FILTER_POINTS: u32 = 4096;
const FILTER_TAPS: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kernel {
    Fill,
    /// `D1` is an index fetch from linear memory.
    Points(Walk, Variant),
    Filter(Variant),
    /// The filter kernel, with each block writing its own table of answers.
    Answers(Variant),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    pub shape: Shape,
    pub by_reference: bool,
    /// Only the benchmark leaves out the checks.
    pub checked: bool,
}

impl Kernel {
    /// Of one block.
    pub fn fetches_a_trip(self) -> u32 {
        match self {
            Self::Fill => 0,
            Self::Points(..) => TAPS * BLOCK,
            Self::Filter(_) | Self::Answers(_) => FILTER_POINTS,
        }
    }

    /// A checking kernel's parameters from the number of trips on, changed to one trip in which it
    /// expects the wrong results: the inverse pattern, or the points in place of their answers.
    pub fn spoiled(self, parameters: &[u64]) -> Option<Vec<u64>> {
        let [_, middle @ .., last] = parameters else {
            return None;
        };
        let wrong = match self {
            Self::Points(_, variant) if variant.checked => last ^ u64::from(u32::MAX),
            Self::Filter(variant) if variant.checked => middle[0],
            _ => return None,
        };
        Some([&[1], middle, &[wrong]].concat())
    }

    pub fn ptx(self) -> String {
        match self {
            Self::Fill => fill(
                include_str!("../../../kernels/soak-fill.ptx"),
                &[("scramble", &scramble())],
            ),
            Self::Points(walk, variant) => points(walk, variant),
            Self::Filter(variant) => filter(variant, &|tap| compare_answer(tap, variant)),
            Self::Answers(variant) => filter(variant, &store_answer),
        }
    }
}

impl Variant {
    fn texture(self) -> &'static str {
        if self.by_reference {
            REFERENCE
        } else {
            "%object"
        }
    }

    /// Fills what both templates have. `%any` is not zero after a trip with an error.
    fn frame(self, template: &str, fetches: &str, reports: &str, fetches_a_trip: u32) -> String {
        let declaration = only_if(self.by_reference, format!(".global .texref {REFERENCE};\n"));
        let (judgement, reports) = if self.checked {
            let judgement = "    setp.ne.u32 %p, %any, 0;\n    @%p bra REPORT;".to_owned();
            (judgement, format!("REPORT:\n{reports}    bra NEXT_TRIP;"))
        } else {
            // A store that may happen keeps the fetches alive.
            let sink = tally::SINK_AT;
            let store = format!("@%p st.global.u32 [%tally+{sink}], %any;");
            let judgement = format!("    setp.eq.u32 %p, %any, 1;\n    {store}");
            (judgement, String::new())
        };
        fill(
            template,
            &[
                ("declarations", &declaration),
                ("fetches", fetches),
                ("judgement", &judgement),
                ("count", &count(fetches_a_trip)),
                ("reports", &reports),
            ],
        )
    }
}

/// From `%rank` to `%want`, as [`crate::case::scramble`].
fn scramble() -> String {
    format!(
        "    mul.lo.u32 %want, %rank, {SCRAMBLE_FACTOR};
    shr.u32 %a, %want, 15;  xor.b32 %want, %want, %a;  xor.b32 %want, %want, %invert;
    shl.b32 %a, %want, 1;  not.b32 %a, %a;  and.b32 %a, %a, 0x40000000;
    and.b32 %want, %want, 0xbfffffff;  or.b32 %want, %want, %a;\n"
    )
}

/// Moves `%address` to this multiprocessor's place in a table of counts.
fn own_counter() -> String {
    format!(
        "    mov.u32 %a, %smid;  min.u32 %a, %a, {};
    mad.wide.u32 %address, %a, 8, %tally;\n",
        MULTIPROCESSOR_SLOTS - 1
    )
}

/// One thread adds its block's fetches to its multiprocessor's count.
fn count(fetches_a_trip: u32) -> String {
    let (counter, counts) = (own_counter(), tally::COUNTS_AT);
    format!(
        "    mov.u32 %a, %tid.x;  setp.ne.u32 %p, %a, 0;
    @%p ret;
{counter}    mul.wide.u32 %count, %trip, {fetches_a_trip};
    red.global.add.u64 [%address+{counts}], %count;"
    )
}

/// Counts an error if `flips` has a bit set, and runs `details` if there is room for a record.
fn report(tap: u32, flips: &str, details: &str) -> String {
    let (records, counts) = (tally::RECORDS_AT, tally::ERROR_COUNTS_AT);
    let counter = own_counter();
    format!(
        "    setp.eq.u32 %p, {flips}, 0;
    @%p bra REPORTED{tap};
{counter}    red.global.add.u64 [%address+{counts}], 1;
    atom.global.add.u64 %count, [%tally], 1;
    setp.ge.u64 %p, %count, {CAPACITY};
    @%p bra REPORTED{tap};
    cvt.u32.u64 %a, %count;
    mad.wide.u32 %record, %a, {RECORD_BYTES}, %tally;  add.u64 %record, %record, {records};
    mov.u32 %a, %smid;  mov.u32 %b, %laneid;
    st.global.v2.u32 [%record], {{%a, %b}};
{details}REPORTED{tap}:\n"
    )
}

fn each(taps: u32, text: impl Fn(u32) -> String) -> String {
    (0..taps).map(text).collect()
}

fn points(walk: Walk, variant: Variant) -> String {
    let fetches = each(TAPS, |tap| {
        let fetch = point_fetch(variant, &format!("%x{tap}"));
        let check = match variant.checked {
            true => format!(
                "{}    xor.b32 %flips{tap}, %got, %want;  or.b32 %any, %any, %flips{tap};\n",
                scramble()
            ),
            false => "    xor.b32 %any, %any, %got;\n".into(),
        };
        place(walk, tap) + &fetch + &check
    });
    let reports = each(TAPS, |tap| {
        report(tap, &format!("%flips{tap}"), &point_details(tap, variant))
    });
    let template = include_str!("../../../kernels/soak-points.ptx");
    variant.frame(template, &fetches, &reports, TAPS * BLOCK)
}

/// Sets a tap's `%x` and `%y`, the centre `%u`, `%v` of that texel, and its `%rank`.
fn place(walk: Walk, tap: u32) -> String {
    let split = format!("and.b32 %x{tap}, %a, %x_mask;  shr.u32 %y{tap}, %a, %x_bits;");
    let centre = centre(&format!("%x{tap}"), tap);
    let rank = format!("add.u32 %rank, %seed, %x{tap};  mad.lo.u32 %rank, %y{tap}, 17, %rank;");
    match (walk, tap) {
        (Walk::Random, _) => format!(
            "    mad.lo.u32 %a, %position, {TAPS}, {tap};  mul.lo.u32 %a, %a, 0x85ebca6b;
    shr.u32 %b, %a, 13;  xor.b32 %a, %a, %b;  and.b32 %a, %a, %mask;
    {split}\n{centre}    {rank}\n"
        ),
        (_, 0) => format!(
            "    and.b32 %a, %position, %mask;
    {split}
    sub.u32 %a, %x_mask, {};  min.u32 %x0, %x0, %a;\n{centre}    {rank}
    mov.b32 %first_u, %u;  mov.b32 %first_rank, %rank;\n",
            TAPS - 1
        ),
        _ => format!(
            "    add.u32 %x{tap}, %x0, {tap};  mov.b32 %y{tap}, %y0;
    add.rn.f32 %u, %first_u, 0f{:08x};  add.u32 %rank, %first_rank, {tap};\n",
            (tap as f32).to_bits()
        ),
    }
}

fn centre(x: &str, tap: u32) -> String {
    format!(
        "    cvt.rn.f32.u32 %u, {x};  add.rn.f32 %u, %u, 0f3f000000;
    cvt.rn.f32.u32 %v, %y{tap};  add.rn.f32 %v, %v, 0f3f000000;\n"
    )
}

fn point_fetch(variant: Variant, index: &str) -> String {
    let (form, coordinates) = match variant.shape {
        Shape::D1 => ("1d.v4.u32.s32", index),
        _ => ("2d.v4.f32.f32", "%u, %v"),
    };
    let texture = variant.texture();
    format!("    tex.{form} {{%got, %w0, %w1, %w2}}, [{texture}, {{{coordinates}}}];\n")
}

/// Adding `zero` keeps the compiler from reusing the first read as the second.
fn point_details(tap: u32, variant: Variant) -> String {
    let second_read = centre("%again", tap) + &point_fetch(variant, "%again");
    format!(
        "    ld.param.u32 %a, [zero];  add.u32 %again, %x{tap}, %a;
{second_read}    ld.param.u32 %a, [tile];
    st.global.u32 [%record+8], %a;
    st.global.v2.u32 [%record+16], {{%x{tap}, %y{tap}}};
    st.global.u32 [%record+32], %flips{tap};
    st.global.u32 [%record+48], %got;
    ld.param.u64 %address, [texels];
    setp.eq.u64 %p, %address, 0;
    @%p bra REPORTED{tap};
    ld.param.u32 %a, [pitch];
    mad.wide.u32 %address, %y{tap}, %a, %address;  mad.wide.u32 %address, %x{tap}, 4, %address;
    ld.volatile.global.u32 %a, [%address];
    st.global.u32 [%record+12], %a;\n"
    )
}

/// The four registers of one tap.
fn words(name: &str, tap: u32) -> String {
    let registers = [0, 1, 2, 3].map(|word| format!("%{name}{}", 4 * tap + word));
    format!("{{{}}}", registers.join(", "))
}

fn filter(variant: Variant, consume: &dyn Fn(u32) -> String) -> String {
    let loads = each(FILTER_TAPS, |tap| {
        let (want, at) = (words("want", tap), 16 * BLOCK * tap);
        format!(
            "    mad.wide.u32 %address, %first, 16, %points;
    ld.global.v4.b32 {{%u{tap}, %v{tap}, %s{tap}, %a}}, [%address+{at}];
    mad.wide.u32 %address, %first, 16, %answers;
    ld.global.v4.b32 {want}, [%address+{at}];\n"
        )
    });
    let fetches = each(FILTER_TAPS, |tap| {
        filtered_fetch(variant, tap, &words("got", tap), &format!("%u{tap}")) + &consume(tap)
    });
    let reports = each(FILTER_TAPS, |tap| filter_report(tap, variant));
    let template = fill(
        include_str!("../../../kernels/soak-filter.ptx"),
        &[("loads", &loads), ("points", &FILTER_POINTS.to_string())],
    );
    variant.frame(&template, &fetches, &reports, FILTER_POINTS)
}

fn filtered_fetch(variant: Variant, tap: u32, results: &str, u: &str) -> String {
    let (geometry, coordinates) = match variant.shape {
        Shape::D3 => ("3d", format!("{u}, %v{tap}, %s{tap}, %s{tap}")),
        _ => ("2d", format!("{u}, %v{tap}")),
    };
    let texture = variant.texture();
    format!("    tex.{geometry}.v4.f32.f32 {results}, [{texture}, {{{coordinates}}}];\n")
}

fn differences(tap: u32, into: &str) -> String {
    let difference =
        |n| format!("    xor.b32 %a, %got{n}, %want{n};  or.b32 {into}, {into}, %a;\n");
    each(4, |word| difference(4 * tap + word))
}

fn compare_answer(tap: u32, variant: Variant) -> String {
    if variant.checked {
        return differences(tap, "%any");
    }
    each(4, |word| {
        format!("    xor.b32 %any, %any, %got{};\n", 4 * tap + word)
    })
}

fn store_answer(tap: u32) -> String {
    format!(
        "    mov.u32 %a, %ctaid.x;  mad.lo.u32 %a, %a, {FILTER_POINTS}, %first;
    mad.wide.u32 %address, %a, 16, %answers;
    st.global.v4.b32 [%address+{}], {};\n",
        16 * BLOCK * tap,
        words("got", tap)
    )
}

fn filter_report(tap: u32, variant: Variant) -> String {
    let second_read = filtered_fetch(variant, tap, &words("w", 0), "%again");
    let details = format!(
        "    add.u32 %point, %first, {};
    st.global.u32 [%record+16], %point;
    st.global.v4.b32 [%record+32], {};
    sub.u32 %again, %u{tap}, %zero;
{second_read}    st.global.v4.b32 [%record+48], {};\n",
        BLOCK * tap,
        words("got", tap),
        words("w", 0)
    );
    format!("    mov.u32 %b, 0;\n{}", differences(tap, "%b")) + &report(tap, "%b", &details)
}
