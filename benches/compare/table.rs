//! Results as Markdown tables, printed row by row.

use std::io::{self, Write};

pub fn begin(title: &str, heads: &[&str]) -> io::Result<()> {
    writeln!(
        io::stdout(),
        "\n{title}\n\n| {} |\n|{}",
        heads.join(" | "),
        "---|".repeat(heads.len())
    )
}

pub fn row(name: &str, cells: &[String]) -> io::Result<()> {
    writeln!(io::stdout(), "| {name} | {} |", cells.join(" | "))
}

pub fn ratio(time: Option<f64>, base: Option<f64>) -> String {
    time.zip(base)
        .map_or_else(|| "skipped".to_owned(), |(time, base)| format!("{:.2}x", time / base))
}

pub fn time(seconds: Option<f64>) -> String {
    match seconds {
        None => "skipped".to_owned(),
        Some(seconds) if seconds < 0.01 => format!("{:.2} ms", seconds * 1000.0),
        Some(seconds) => format!("{:.0} ms", seconds * 1000.0),
    }
}

pub fn megabytes(amount: f64) -> String {
    format!("{amount:.1} MB")
}
