//! Sizes as people type and read them. Units are powers of 1024.

use super::{BadValue, expected};

const UNITS: [(&str, u64); 4] = [("T", 1 << 40), ("G", 1 << 30), ("M", 1 << 20), ("K", 1 << 10)];

/// Reads `51200`, `50k`, `50KB` or `1.5 MiB`.
pub fn parse(text: &str) -> Result<u64, BadValue> {
    let invalid = || expected("a size such as 51200, 50KB or 1.5MB");
    let text = text.trim();
    let digits = text.find(|c: char| !(c.is_ascii_digit() || c == '.' || c == '_'));
    let (number, unit) = text.split_at(digits.unwrap_or(text.len()));
    let number = number.replace('_', "");
    let unit = unit.trim().to_ascii_uppercase();
    let scale = match unit.as_str() {
        "" | "B" | "BYTE" | "BYTES" => 1,
        unit => UNITS
            .iter()
            .find(|(prefix, _)| matches!(unit.strip_prefix(prefix), Some("" | "B" | "IB")))
            .map(|(_, scale)| *scale)
            .ok_or_else(invalid)?,
    };
    let too_large = || BadValue::SizeTooLarge;
    if let Ok(whole) = number.parse::<u64>() {
        return whole.checked_mul(scale).ok_or_else(too_large);
    }
    let bytes = number.parse::<f64>().map_err(|_| invalid())? * scale as f64;
    if bytes >= u64::MAX as f64 {
        return Err(too_large());
    }
    // "50.000" is fifty thousand in some countries and fifty in others.
    if scale == 1 {
        return Err(BadValue::FractionOfByte);
    }
    Ok(bytes as u64)
}

/// Formats a size without rounding, as limits need: `50KB`, `9500B`.
pub fn exact(bytes: u64) -> String {
    match UNITS.iter().find(|(_, scale)| bytes > 0 && bytes.is_multiple_of(*scale)) {
        Some((prefix, scale)) => format!("{}{prefix}B", bytes / scale),
        None => format!("{bytes}B"),
    }
}

/// Formats a size rounded to one decimal place, for quick reading: `1.4MB`.
pub fn rounded(bytes: u64) -> String {
    match UNITS.iter().find(|(_, scale)| bytes >= *scale) {
        Some((prefix, scale)) => format!("{:.1}{prefix}B", bytes as f64 / *scale as f64),
        None => format!("{bytes}B"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_read_as_people_type_them() {
        for text in ["51200", "50k", "50KB", " 50 kib ", "51_200", "51200 bytes"] {
            assert_eq!(parse(text), Ok(51_200), "{text}");
        }
        assert_eq!(parse("1.5 MiB"), Ok(1_572_864));
    }

    #[test]
    fn doubtful_sizes_are_refused() {
        for text in
            ["", "-1", "KB", "1,5MB", "50.000", "1e3", "1.2.3k", "99999999999T", "5 parsecs"]
        {
            assert!(parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_limit_is_never_rounded() {
        assert_eq!(exact(51_200), "50KB");
        assert_eq!(exact(51_201), "51201B");
        assert_eq!(exact(1 << 30), "1GB");
    }
}
