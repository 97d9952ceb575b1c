//! The faults that need a kind of kernel or a size, each with the changes that cure it.

use super::faults::assert_fault;
use crate::device::judge::Kind;

fn assert_wrong(fault: &str, rest: &str, cures: &[(&str, &str)]) {
    let case = format!(
        "texture = {{ resource = 'array', shape = '2d', format = 'f32', channels = 4, extent = [4, 4], gather = true, pattern = 'ramp' }}\n{rest}"
    );
    assert_fault(fault, Kind::WrongValue, &case, cures);
}

#[test]
fn immediate_offset() {
    let fetch = "fetch = { offset = [-1, 0], immediate = ['offset', 'y'], at = [[2.5, 0.5]] }";
    assert_wrong(
        "immediate-offset",
        fetch,
        &[("'offset', ", ""), ("-1", "1")],
    );
}

#[test]
fn ignored_guard() {
    let fetch = "fetch = { guard = 2, at = [[0.5, 0.5], [1.5, 0.5]] }";
    assert_wrong(
        "ignored-guard",
        fetch,
        &[("guard = 2,", ""), ("guard = 2", "guard = 3")],
    );
}

#[test]
fn packed_words() {
    let fetch = "fetch = { used = [1, 3], at = [[0.5, 0.5]] }";
    assert_wrong("packed-words", fetch, &[("[1, 3]", "[0, 3]")]);
}

#[test]
fn mixed_gather() {
    let fetches = "fetch = [{ op = 'gather', at = [[1, 1]] }, { op = 'tex', at = [[0.5, 0.5]] }]";
    assert_wrong(
        "mixed-gather",
        fetches,
        &[("'tex'", "'gather'"), ("'gather'", "'tex'")],
    );
}

#[test]
fn cubin_constants() {
    let rest = "fetch = { at = [[0.5, 0.5]] }
        kernel = { precision = 'f32', factor = 'fixed', load = 'cubin' }";
    assert_wrong(
        "cubin-constants",
        rest,
        &[("cubin", "ptx"), ("fixed", "none")],
    );
}

#[test]
fn library_words() {
    let rest = "fetch = { at = [[0.5, 0.5]] }\nkernel = { load = 'library' }";
    assert_wrong("library-words", rest, &[("library", "cubin")]);
}

#[test]
fn special_border() {
    let rest = "sampler = { address = ['border', 'border'], border = [65504, 0, 0, 0] }
        fetch = { at = [[-1, 0.5]] }";
    assert_wrong("special-border", rest, &[("65504", "65503")]);
}

#[test]
fn far_end() {
    for (texture, far, near) in [
        ("'linear', extent = [134217728]", "134217727", "3"),
        (
            "'array', shape = '3d', extent = [512, 512, 512]",
            "9, 511, 510",
            "9, 511, 1",
        ),
    ] {
        let case = format!(
            "texture = {{ resource = {texture}, format = 'u32', pattern = 'ends' }}
            fetch = {{ op = 'index', at = [[{far}]] }}"
        );
        assert_fault("far-end", Kind::WrongValue, &case, &[(far, near)]);
    }
}

/// New memory of this size holds junk here, so the zeros are those that the run wrote.
#[test]
fn a_small_sparse_texture_is_zeroed_between_its_ends() {
    for memory in [
        "'array', shape = '2d'",
        "'pitch2d', pitch = 64, offset = 512",
    ] {
        let case = format!(
            "texture = {{ resource = {memory}, format = 'u32', extent = [3, 9], pattern = 'ends' }}
            fetch = {{ op = 'index', sweep = {{ from = [0, 0], step = [1, 1], count = [3, 9] }} }}
            kernel = {{ load = 'library' }}"
        );
        assert_fault("library-words", Kind::WrongValue, &case, &[]);
    }
}
