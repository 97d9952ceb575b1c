//! libFuzzer's hooks on comparisons and indirect calls take most of the `texture` target's time and
//! cannot help it, since the generator compares its input with no magic numbers. They are linked to
//! a bare return.

fn main() {
    let sized = ["cmp", "const_cmp"].map(|kind| [1, 2, 4, 8].map(|bytes| format!("{kind}{bytes}")));
    for hook in sized
        .into_iter()
        .flatten()
        .chain(["switch".into(), "pc_indir".into()])
    {
        let hook = format!("__sanitizer_cov_trace_{hook}");
        println!(
            "cargo::rustc-link-arg-bin=texture=-Wl,--wrap={hook},--defsym=__wrap_{hook}=ignore_comparison"
        );
    }
}
