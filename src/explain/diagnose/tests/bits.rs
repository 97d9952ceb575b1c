use crate::explain::diagnose::bits::{Analysis, Exposure, Pattern, WordError, analyze};
use crate::explain::diagnose::chance::Chance;
use crate::random::nth;

fn rows(csv: &str) -> impl Iterator<Item = Vec<f64>> {
    let number = |cell: &str| cell.trim().parse().unwrap();
    let cells = move |line: &str| line.split(',').map(number).collect();
    csv.lines().skip(1).map(cells)
}

fn within(extent: [u32; 3], errors: impl Iterator<Item = WordError>) -> Analysis {
    analyze(&errors.collect::<Vec<_>>(), Exposure::Extent(extent))
}

fn patterns(analysis: &Analysis) -> Vec<Pattern> {
    let found = analysis.patterns.iter();
    found.map(|found| found.pattern.clone()).collect()
}

#[test]
fn the_shared_texel_report_is_bit_19_on_a_lattice() {
    let rows = rows(include_str!(
        "../../../../tests/data/shared-texel-errors.csv"
    ));
    let errors = rows.map(|row| WordError {
        position: [row[0] as u32, row[1] as u32, 0],
        run: 0,
        expected: (row[2] as f32).to_bits(),
        got: (row[3] as f32).to_bits(),
    });
    let analysis = within([3072, 1536, 1], errors);
    let (count, of) = (21, 21);
    let position = |axis, modulus, residue| Pattern::Position {
        axis,
        modulus,
        residue,
        count,
        of,
    };
    let bit = Pattern::Bit {
        bit: 19,
        count,
        rising: 21,
        of,
    };
    assert_eq!(
        patterns(&analysis),
        [bit, position('x', 16, 14), position('y', 64, 6)]
    );
    assert_eq!(
        analysis.sentences()[1],
        "Bit 19 is flipped in 21 of 21 distinct errors, always from 0 to 1 \
         (by chance: under 1 in 10^30)."
    );
}

#[test]
fn the_strided_read_report_is_falling_bits_at_recurring_addresses() {
    let rows = rows(include_str!(
        "../../../../tests/data/strided-read-errors.csv"
    ));
    let errors = rows.map(|row| WordError {
        position: [row[1] as u32, 0, 0],
        run: row[0] as u32,
        expected: row[2] as u32,
        got: row[3] as u32,
    });
    let analysis = within([1 << 22, 1, 1], errors);
    assert_eq!((analysis.errors, analysis.single_bit), (50, 50));
    let positions = Vec::from([1_575_084, 1_837_378, 3_049_996].map(|index| [index, 0, 0]));
    let direction = Pattern::Direction {
        rising: false,
        count: 48,
        of: 50,
    };
    let found = patterns(&analysis);
    for pattern in [direction, Pattern::Recurring { positions }] {
        assert!(found.contains(&pattern), "{found:?}");
    }
    let is_position = |pattern: &Pattern| matches!(pattern, Pattern::Position { .. });
    assert!(!found.iter().any(is_position));
}

#[test]
fn random_errors_show_no_pattern() {
    for seed in 0..600 {
        let extent = [[3072, 1536, 1], [1 << 22, 1, 1], [7, 5, 3], [100, 1, 1]][seed as usize % 4];
        let errors = (0..1 + nth(seed, 0) % 300).map(|index| {
            let random = |part: u64| nth(nth(seed, index + 1), part) as u32;
            let expected = random(3) & if seed % 5 == 0 { 0xff } else { u32::MAX };
            let flipped = if seed % 3 == 0 {
                random(4)
            } else {
                1 << (random(4) % 32)
            };
            WordError {
                position: [0, 1, 2].map(|axis| random(axis) % extent[axis as usize]),
                run: random(5) % 4,
                expected,
                got: expected ^ flipped,
            }
        });
        assert_eq!(within(extent, errors).patterns, [], "seed {seed}");
    }
}

#[test]
fn a_lattice_of_reads_is_not_a_lattice_of_errors() {
    let reads: Vec<_> = (0..4096).map(|index| [16 * index + 3, 0, 0]).collect();
    let errors = (0..40).map(|index| WordError {
        position: reads[nth(1, index) as usize % reads.len()],
        run: 0,
        expected: nth(2, index) as u32,
        got: nth(3, index) as u32,
    });
    let errors: Vec<_> = errors.collect();
    assert_eq!(analyze(&errors, Exposure::Reads(&reads)).patterns, []);
    let if_all_were_read = within([1 << 16, 1, 1], errors.into_iter());
    assert_eq!(if_all_were_read.patterns.len(), 1);
}

#[test]
fn a_persistent_address_stands_out_among_those_that_recur_by_chance() {
    let error = |run: u32, index: u64| WordError {
        position: match index {
            0 => [43, 0, 0],
            _ => [nth(run.into(), index) as u32 % 4096, 0, 0],
        },
        run,
        expected: nth(7, index) as u32,
        got: nth(run.into(), index + 100) as u32,
    };
    let errors = (0..20).flat_map(|run| (0..30).map(move |index| error(run, index)));
    let (found, positions) = (patterns(&within([4096, 1, 1], errors)), vec![[43, 0, 0]]);
    assert_eq!(found, [Pattern::Recurring { positions }]);
}

#[test]
fn no_errors_show_no_pattern() {
    assert_eq!(analyze(&[], Exposure::Reads(&[])), Analysis::default());
}

#[test]
fn the_binomial_bound_is_tight_and_never_low() {
    // 48 or more heads in 50 tosses can happen in 1 + 50 + 1225 ways.
    let exact = (1276.0 / 2f64.powi(50)).log10();
    let bound = Chance::binomial(48, 50, 0.5).log10();
    assert!(
        (exact..exact + 0.01).contains(&bound),
        "{bound} against {exact}"
    );
}
