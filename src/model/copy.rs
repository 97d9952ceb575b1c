//! What the destination of a copy must hold afterwards.

use crate::{
    case::{Memcpy, Promised, Region, State, Step, Stored, cut, paste},
    text::tuple,
};

/// For the state in which the copy starts. The destination is read back once the `same_call` steps
/// have run, which are the copy's own and those that join it.
pub fn promised(state: &State, texture: usize, copy: &Memcpy, same_call: &[Step]) -> Promised {
    let own = &state.case.textures[texture].layout;
    let ([_, (layout, target)], checked) = (copy.sides(own), copy.checked(own));
    let destination = if copy.outward {
        let moved = cut(own, &copy.region, &state.texels[texture]);
        let mut peer = Stored::from(copy.peer_texels(own).bytes(&copy.filled_as(layout), None));
        paste(&layout, &target, &copy.repeat.apply(0, moved), &mut peer);
        peer
    } else {
        let mut after = state.clone();
        same_call.iter().for_each(|step| after.apply(step));
        after.texels.swap_remove(texture)
    };
    let parts: Vec<_> = checked
        .iter()
        .map(|it| cut(&layout, it, &destination))
        .collect();
    let counts_bytes = copy.outward && !copy.peer.memory.is_array();
    // That a copy counts blocks is what the driver does, and no promise.
    let rule = if own.format.is_compressed() {
        "CPY-4"
    } else {
        "CPY-1"
    };
    Promised::new(&parts.concat(), rule, move |byte| {
        let (level, at) = locate(&checked, byte / layout.element_bytes());
        let is_inside = level == target.level
            && (0..3).all(|axis| at[axis].wrapping_sub(target.origin[axis]) < target.size[axis]);
        let side = if is_inside { "inside" } else { "outside" };
        match counts_bytes {
            true => format!("byte {} of the destination, {side} the copy", tuple(at)),
            false => format!(
                "element {} of the destination's level {level}, {side} the copy",
                tuple(at)
            ),
        }
    })
}

/// The level and position of an element, counted through packed regions.
pub(super) fn locate(regions: &[Region], mut element: usize) -> (u32, [u32; 3]) {
    for region in regions {
        let Some(later) = element.checked_sub(region.elements()) else {
            let [width, height, _] = region.size.map(|n| n as usize);
            let at = [
                element % width,
                element / width % height,
                element / width / height,
            ];
            return (
                region.level,
                [0, 1, 2].map(|axis| region.origin[axis] + at[axis] as u32),
            );
        };
        element = later;
    }
    unreachable!("a dump's places end with its bytes")
}

#[cfg(test)]
mod tests {
    use crate::{case::Case, model::dump};

    fn with_step(step: &str) -> Result<Case, String> {
        let text = format!(
            "version = 1
            texture = {{ resource = 'array', format = 'u32', extent = [2, 2, 2], values = [1, 2, 3, 4, 5, 6, 7, 8] }}
            fetch = {{ op = 'index', at = [[0, 0, 0]] }}
            step = [{{ do = 'fetch' }}, {{ do = 'copy', {step} }}]"
        );
        text.parse().map_err(|error| format!("{error}"))
    }

    fn dumped(step: &str) -> Vec<u32> {
        let mut words = Vec::new();
        dump::for_each(&with_step(step).unwrap(), |_, promised| {
            words.clone_from(&promised.words)
        });
        words
    }

    #[test]
    fn a_copy_changes_its_box_and_nothing_else() {
        // Rows of two elements, and slices of two rows.
        let peer = "peer = { memory = 'device', origin = [1], margin = [0, 1] }";
        let [upper, lower] = [0, 1].map(|y| {
            dumped(&format!(
                "direction = 'out', origin = [1, {y}], size = [1, 1, 2], {peer}"
            ))
        });
        assert_eq!([upper[1], upper[5], lower[1], lower[5]], [2, 6, 4, 8]);
        assert!([0, 2, 3, 4, 6, 7].iter().all(|&at| upper[at] == lower[at]));

        let inward = dumped(&format!("origin = [0, 1], size = [1, 1, 2], {peer}"));
        let kept = [0, 1, 3, 4, 5, 7].map(|at| inward[at]);
        assert_eq!(kept, [1, 2, 4, 5, 6, 8]);
        assert!(inward[2] != 3 && inward[6] != 7 && inward[2] != inward[6]);
    }

    #[test]
    fn a_copy_that_the_documents_do_not_allow_is_refused() {
        for (step, cause) in [
            ("route = '2d', size = [1]", "1d or 2d arrays"),
            (
                "route = 'batch', asynchronous = false",
                "always asynchronous",
            ),
            ("origin = [2]", "non-empty part"),
            ("peer = { memory = 'array', shape = '2d' }", "does not fit"),
            ("peer = { memory = 'device', skew = 1 }", "for host memory"),
            (
                "peer = { origin = [4000000000, 4000000000] }",
                "past the limit",
            ),
            ("level = 40", "level"),
        ] {
            let error = with_step(step).unwrap_err();
            assert!(error.contains(cause), "{step}: {error}");
        }
    }
}
