//! The readers of command lines: they take any text, and wrapping a producer changes nothing else.

use crate::command::{CommandLine, wrap_producers};

pub fn check(input: &[u8]) {
    let script = String::from_utf8_lossy(input);
    let line = CommandLine::of_script(&*script);
    let _ = (line.source(), line.simple_commands(), line.variables());

    let mut producers = 0;
    let wrapped = wrap_producers(&script, &mut |producer| {
        assert!(matches!(producer.pipe, "|" | "|&") && !producer.text.is_empty());
        producers += 1;
        Some(format!("{{ :; {} {} cat; }}", producer.text, producer.pipe))
    });
    assert_eq!(wrapped.is_some(), producers > 0);
    let Some(wrapped) = wrapped else { return };
    assert_eq!(wrapped.matches('\n').count(), script.matches('\n').count());
    // If a wrapper had cut through a quotation or a group, the result could not be read again.
    let with_probe = format!("make | tail\n{wrapped}");
    assert!(wrap_producers(&with_probe, &mut |_| Some(String::new())).is_some(), "{wrapped}");
}
