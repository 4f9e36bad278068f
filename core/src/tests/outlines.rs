//! Outlines of each language, from whole files and from parts of them.

use crate::text::{
    language::Language,
    outline::{Role, roles},
};

const SAMPLES: &[(&str, &str)] = &[
    ("cart.ts", include_str!("samples/cart.ts.txt")),
    ("cart.py", include_str!("samples/cart.py.txt")),
    ("cart.rs", include_str!("samples/cart.rs.txt")),
    ("cart.go", include_str!("samples/cart.go.txt")),
    ("Cart.java", include_str!("samples/Cart.java.txt")),
    ("cart.cpp", include_str!("samples/cart.cpp.txt")),
    ("cart.md", include_str!("samples/cart.md.txt")),
];

fn outline(path: &str, text: &str) -> String {
    let shown = roles(text, Language::of(path).unwrap()).into_iter().filter_map(|(row, part)| {
        let kind = match part {
            Role::Import => "import",
            Role::Signature { .. } => "signature",
            Role::Doc => "doc",
            Role::Body => return None,
        };
        Some(format!("{:2} {kind:9} {}\n", row.number, row.text.trim_start_matches('\u{feff}').trim_end()))
    });
    shown.collect()
}

#[test]
fn whole_files() {
    let all: String = SAMPLES.iter().map(|(path, text)| format!("--- {path}\n{}", outline(path, text))).collect();
    insta::assert_snapshot!(all);
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    for (path, text) in SAMPLES {
        let windows = format!("\u{feff}{}", text.lines().collect::<Vec<_>>().join("\r\n"));
        assert_eq!(outline(path, &windows), outline(path, text), "{path}");
    }
}

#[test]
fn reads_that_start_inside_a_body_a_comment_or_a_string() {
    let starts = ["const type", "Each one", "Self { lines", "fmt.Println", "* The sum", "advance(", "# not a"];
    let partial = SAMPLES.iter().zip(starts).map(|((path, text), start)| {
        let lines: Vec<&str> = text.lines().skip_while(|line| !line.contains(start)).collect();
        format!("--- {path}, from {start}\n{}", outline(path, &lines.join("\n")))
    });
    insta::assert_snapshot!(partial.collect::<String>());
}
