//! Checks the proxy's parsers: what is passed on means just what was checked.

use crate::proxy::HostRule;
use crate::proxy::destination::Destination;
use crate::proxy::request::{self, Parsed};

/// Takes the bytes that a command might send.
pub fn check(input: &[u8]) {
    parse(request::chunk_size, input);
    parse(request::response_status, input);
    parse(request::socks_greeting, input);
    if let Some((_, destination)) =
        parse(request::socks_message, input).filter(|(_, it)| it.port > 0)
    {
        check_destination(&destination);
    }
    if let Ok(rule) = String::from_utf8_lossy(input).parse::<HostRule>() {
        assert_eq!(rule.to_string().parse(), Ok(rule));
    }
    let Some(asked) = parse(request::http, input) else { return };
    check_destination(&asked.destination);
    if let Some(plain) = &asked.plain {
        let head = plain.head(&asked.destination, Some(""));
        // The two headers that are added can take it over the limit on their number.
        if head.split(|byte| *byte == b'\n').count() < 128 {
            assert_eq!(request::http(&head), Ok(Some((asked, head.len()))));
        }
    }
}

/// The result must not depend on how the bytes were split, or on those that follow.
fn parse<T: PartialEq + std::fmt::Debug>(
    parser: fn(&[u8]) -> Parsed<T>,
    input: &[u8],
) -> Option<T> {
    let (value, len) = parser(input).ok()??;
    assert_eq!(parser(&input[..len]).unwrap().unwrap().0, value);
    assert_eq!(parser(&input[..len / 2]), Ok(None));
    Some(value)
}

fn check_destination(destination: &Destination) {
    let text = destination.to_string();
    assert!(
        text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.:[]".contains(&byte))
            && !text.starts_with('-')
    );
    assert_eq!(Destination::parse(&text, 1).as_ref(), Some(destination));
    assert!(text.parse::<HostRule>().unwrap().covers(destination), "the hint would not work");
}
