//! A mutation beside libFuzzer's own, which change a byte or two and so seldom bring together
//! three features that no input of the corpus has together.

use crate::{random::Random, search::generate::INPUT_BYTES};

/// Changes the input in the first `length` bytes of `room`, and returns its new length. One time
/// in four it draws a stretch anew. Otherwise `usual` gets the room, the length and its limit.
pub fn mutate(
    room: &mut [u8],
    length: usize,
    seed: u32,
    usual: impl FnOnce(&mut [u8], usize, usize) -> usize,
) -> usize {
    // The generator reads no further. `-max_len` would say so too, but breaks `cargo fuzz tmin`.
    let whole = room.len().min(INPUT_BYTES);
    let (mut random, length) = (Random::new(seed.into()), length.min(whole));
    if !random.one_in(4) {
        return usual(room, length, whole);
    }
    room[length..whole].fill(0);
    let (middle, reach) = (random.below(whole as u32) as usize, 4 << random.below(8));
    random.fill(&mut room[middle.saturating_sub(reach)..whole.min(middle + reach)]);
    whole
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_reaches_every_byte_and_keeps_to_the_room_given() {
        let mut changed = [false; INPUT_BYTES];
        let longest = |_: &mut [u8], _, most| most;
        for seed in 0..400 {
            let mut room = [1; 2 * INPUT_BYTES];
            assert_eq!(mutate(&mut room, 600, seed, longest), INPUT_BYTES);
            assert_eq!(room[INPUT_BYTES..], [1; INPUT_BYTES]);
            (0..INPUT_BYTES).for_each(|index| changed[index] |= room[index] != 1);
            assert_eq!(mutate(&mut room[..3], 4, seed, longest), 3);
        }
        assert_eq!(changed, [true; INPUT_BYTES]);
    }
}
