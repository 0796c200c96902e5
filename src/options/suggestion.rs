//! Guessing which name a typing mistake was meant to be.

/// Returns ``; did you mean `x`?`` if one of `known` is close to `typed`, and otherwise nothing.
pub fn suggestion<S: AsRef<str>>(typed: &str, known: impl IntoIterator<Item = S>) -> String {
    /// Comparing takes time in proportion to the length, and no real name is this long.
    const LONGEST: usize = 64;
    let typed = typed.chars().take(LONGEST).collect::<String>().to_ascii_lowercase();
    let similarity = |name: &S| {
        let contains = typed.len() > 3 && name.as_ref().contains(&typed);
        strsim::jaro(&typed, name.as_ref()).max(if contains { 0.8 } else { 0.0 })
    };
    let scored =
        known.into_iter().map(|name| (similarity(&name), name)).filter(|(score, _)| *score > 0.7);
    let best = scored.reduce(|best, next| if next.0 > best.0 { next } else { best });
    best.map(|(_, name)| format!("; did you mean `{}`?", name.as_ref())).unwrap_or_default()
}
