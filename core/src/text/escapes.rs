//! Taking terminal escapes out of a line.

use std::borrow::Cow;

pub(super) fn without_escapes(line: &str) -> Cow<'_, str> {
    if !line.contains('\x1b') {
        return line.into();
    }
    // The library drops tabs along with the escapes.
    line.split('\t').map(strip_ansi_escapes::strip_str).collect::<Vec<_>>().join("\t").into()
}
