//! Masking a screen, from which the start of a secret may have scrolled away.

use super::hit::{End, Hit};
use super::secrets::{Memory, Secrets, merged};
use super::tally::replace;
use super::{Relation, Tally, colour};

/// A shorter end of a secret could be at the top of a screen by chance, and gives nothing away.
const SHORTEST_END: usize = 4;

impl Secrets {
    /// Masks `screen`, and also what it still shows of the secrets in `drawn`, the output that led
    /// to it.
    pub fn mask_remains_of(&self, drawn: &[u8], screen: &str, tally: &mut Tally) -> String {
        let text = screen.as_bytes();
        let drawn = colour::Uncoloured::of(drawn);
        // The line that the cursor is on may stop in the middle of a secret.
        let mut hits = self.find(text.trim_ascii_end(), End::Pause, &mut Memory::default());
        for Hit { range, label, is_continuation } in
            self.find(drawn.text(), End::Pause, &mut Memory::default())
        {
            let secret = &drawn.text()[range];
            let mut ends =
                (SHORTEST_END..secret.len()).rev().map(|len| &secret[secret.len() - len..]);
            hits.extend(
                ends.find(|end| text.starts_with(end))
                    .map(|end| Hit::new(0..end.len(), label.narrowed(Relation::Part))),
            );
            // A later line of a private key is a secret only because of the first.
            let places =
                memchr::memmem::find_iter(text, secret).filter(|_| secret.len() >= SHORTEST_END);
            let is_line = |at: &usize| {
                (*at == 0 || text[at - 1] == b'\n')
                    && matches!(text.get(at + secret.len()), None | Some(b'\n'))
            };
            hits.extend(places.filter(is_line).map(|at| Hit {
                range: at..at + secret.len(),
                label,
                is_continuation,
            }));
        }
        String::from_utf8_lossy(&replace(text, 0..text.len(), &merged(hits), tally)).into_owned()
    }
}
