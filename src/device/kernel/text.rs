//! The names in a kernel, and the means to write its PTX.

use crate::case::Shape;

/// The name of the fetch kernel.
pub const ENTRY: &str = "fetch";
/// The name of the table of handles in constant memory.
pub const CONSTANT_HANDLES: &str = "handles";

/// The name of a texture's reference.
pub fn reference_name(texture: usize) -> String {
    format!("texture{texture}")
}

/// Replaces each `$name` of a template.
pub fn fill(template: &str, values: &[(&str, &str)]) -> String {
    let replace =
        |text: String, (name, value): &(&str, &str)| text.replace(&format!("${name}"), value);
    values.iter().fold(template.to_owned(), replace)
}

pub fn geometry(shape: Shape) -> &'static str {
    shape.geometry()
}

/// PTX under construction.
#[derive(Default)]
pub struct Lines(pub String);

macro_rules! emit {
    ($lines:expr, $($text:tt)+) => {{
        $lines.0 += "    ";
        $lines.0 += &format!($($text)+);
        $lines.0 += "\n";
    }};
}
pub(super) use emit;
